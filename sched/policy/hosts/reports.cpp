#include "policy/hosts/reports.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "policy/hosts/quota.h"

namespace allot::policy {
namespace {

constexpr int outputs_uploaded = 5;

std::optional<Dismissal> check(const ReportedResult& result, const Snapshot& snapshot) {
  if (result.state != ServerState::in_progress && result.state != ServerState::over) {
    return Dismissal::never_sent;
  }
  if (result.host != snapshot.host.id && result.host_owner != snapshot.user) {
    return Dismissal::other_user;
  }
  if (result.received) return Dismissal::already_reported;
  const bool late = result.outcome == Outcome::no_reply || result.outcome == Outcome::detached;
  if (result.state == ServerState::over && !late) return Dismissal::over;
  return std::nullopt;
}

bool uses_one_thread(const ReportedResult& result, const Catalog& catalog) {
  const AppVersion* version = catalog.version(result.app, result.version);
  return version != nullptr && version->definition && version->definition->threads.most == 1 &&
         version->definition->fixed_cpus.value <= 1;
}

// Credit and the speed statistics are computed from these times, so they must be possible.
void repair_times(Receipt& receipt, const ReportedResult& result, const Snapshot& snapshot) {
  Seconds elapsed = receipt.report->elapsed;
  const Seconds cpu = receipt.report->cpu_time;
  if (elapsed == Seconds{} || (elapsed < cpu && !receipt.report->has_cpus_of_its_job &&
                               uses_one_thread(result, snapshot.catalog))) {
    elapsed = cpu;
  }
  const Seconds turnaround = snapshot.now - result.sent;
  receipt.elapsed = turnaround >= Seconds{} ? std::min(elapsed, turnaround) : elapsed;
  receipt.cpu_time = std::min(cpu, receipt.elapsed * snapshot.request.host.cpus);
}

Ending ending_of(const Report& report, const ReportedResult& result) {
  const auto as = [&](Outcome outcome, Validation validation, int status) {
    return Ending{result.id, result.app, result.version, outcome, validation, status};
  };
  if (report.client_state != outputs_uploaded || report.exit_status != 0)
    return as(Outcome::client_error, Validation::invalid, report.exit_status);
  return report.program_status == 0
             ? as(Outcome::success, Validation::pending, 0)
             : as(Outcome::client_error, Validation::unchecked, report.program_status);
}

Receipt receive(const Report& report, ReportedResult& result, Snapshot& snapshot) {
  const Ending ending = ending_of(report, result);
  const bool success = ending.outcome == Outcome::success;
  Receipt receipt{.ending = ending,
                  .workunit = result.workunit,
                  .estimate = result.estimate,
                  .report = &report,
                  .keep_stderr = !success || !snapshot.settings.drop_success_stderr,
                  .was_in_progress = result.state == ServerState::in_progress};
  repair_times(receipt, result, snapshot);
  if (result.version != VersionId{}) {
    const VersionId key = host_version_key(result.app, result.version);
    adjust_quota(standing_for(snapshot.host_versions, key, snapshot.settings), receipt.ending,
                 snapshot.settings);
  }
  result.received = true;
  return receipt;
}

}  // namespace

std::span<const Report> reports_to_take(const Request& request, const Settings& settings) {
  std::size_t count = request.reports.size();
  for (const int limit : {settings.most_reports_read, settings.most_reports_handled}) {
    if (limit > 0) count = std::min(count, static_cast<std::size_t>(limit));
  }
  return std::span(request.reports).first(count);
}

Intake take_reports(Snapshot& snapshot, ResultsByName& results) {
  Intake intake;
  std::unordered_set<ResultId> finished;
  for (const Report& report : reports_to_take(snapshot.request, snapshot.settings)) {
    const auto found = results.find(report.name);
    const auto why = found == results.end() ? Dismissal::unknown : check(found->second, snapshot);
    if (!why) {
      intake.receipts.push_back(receive(report, found->second, snapshot));
      finished.insert(found->second.id);
      continue;
    }
    intake.dismissed.push_back({&report, *why});
    // The client repeats a report only if it never saw the reply that acknowledged it.
    if (why == Dismissal::already_reported && !finished.contains(found->second.id))
      snapshot.retry = true;
  }
  std::erase_if(snapshot.held,
                [&](const HeldTask& task) { return finished.contains(task.job.result); });
  return intake;
}

}  // namespace allot::policy
