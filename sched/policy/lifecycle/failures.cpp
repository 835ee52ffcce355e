#include "policy/lifecycle/failures.h"

#include <algorithm>

#include "policy/hosts/quota.h"

namespace allot::policy {
namespace {

bool testifies(const Result& result) {
  return result.is_of_known_account() && !result.excused &&
         result.outcome == Outcome::client_error &&
         (result.has_program_failure() || exit_status::tells_of_the_run(result.exit_status));
}

bool confirm_each_other(const Result& a, const Result& b) {
  return a.id != b.id && testifies(a) && testifies(b) && a.exit_status == b.exit_status &&
         (a.user != b.user || a.trusted);
}

}  // namespace

bool fails_by_itself(const Workunit& workunit) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(workunit.results, holds); };
  if (any([](const Result& result) { return result.is_of_known_account() && result.succeeded(); }))
    return false;
  return any([&](const Result& a) {
    return (a.trusted && !a.excused && a.has_program_failure() &&
            a.exit_status == exit_status::too_large) ||
           any([&](const Result& b) { return confirm_each_other(a, b); });
  });
}

void blame_hosts(Workunit& workunit, CreditRows& rows, int full_quota) {
  if (!workunit.has_canonical_result()) return;
  for (Result& result : workunit.results) {
    if (!result.has_program_failure()) continue;
    const bool succeeded_there = std::ranges::any_of(workunit.results, [&](const Result& other) {
      return other.host == result.host && other.validation == Validation::valid;
    });
    const auto record = rows.host_versions.find(CreditRows::key(workunit, result));
    if (succeeded_there || record == rows.host_versions.end()) continue;
    result.validation = Validation::invalid;
    note_error(record->second, full_quota);
  }
}

std::size_t failures_that_pause(std::span<const JobStatus> first_jobs) {
  constexpr std::size_t first_few = 10;
  const auto failed_among = [&](std::size_t count) {
    return static_cast<std::size_t>(std::ranges::count(
        first_jobs.first(std::min(count, first_jobs.size())), JobStatus::failed));
  };
  if (failed_among(first_few) == first_few) return first_few;
  const std::size_t failed = failed_among(jobs_that_show_a_batch);
  return failed >= jobs_that_show_a_batch - first_few ? failed : 0;
}

}  // namespace allot::policy
