#include "policy/hosts/trust.h"

#include <algorithm>

#include "policy/versions/names.h"

namespace allot::policy {
namespace {

constexpr int valid_in_a_row = 10;
constexpr double turnarounds_needed = 10;
constexpr double allowance_for_rare_systems = 1.8;

bool is_common_system(const Host& host) {
  return mentions(host.os_name, "Windows") || mentions(host.os_name, "Linux") ||
         (mentions(host.os_name, "Darwin") && !mentions(host.cpu_vendor, "Power Macintosh"));
}

}  // namespace

bool is_reliable(const Standing& standing, const Situation& situation) {
  const Settings& settings = situation.settings;
  const Seconds longest =
      settings.reliability.longest_turnaround *
      (is_common_system(situation.request.host) ? 1 : allowance_for_rare_systems);
  const bool slow = longest > Seconds{} && standing.turnaround_samples > turnarounds_needed &&
                    standing.turnaround > longest;
  return !slow && standing.consecutive_valid >= valid_in_a_row &&
         standing.daily_quota >= settings.daily_quota;
}

bool is_trusted(const Standing& standing, Rng& rng) {
  return standing.consecutive_valid >= valid_in_a_row &&
         !happens(1.0 / standing.consecutive_valid, rng);
}

int copies_if_run_by(const Job& job, const Candidate& candidate, const Situation& situation) {
  if (job.copies != 1 || candidate.trusted || (job.rules.by_trust && situation.trusted)) return 0;
  if (const int copies = candidate.app->untrusted_copies; copies > 1) return copies;
  return job.rules.by_trust ? 2 : 0;
}

Seconds hurried_delay(const Task& task, const Settings& settings) {
  const Seconds full = task.job.delay_bound;
  const double scale = settings.reliability.deadline_scale;
  if (!task.job.needs_reliable_host || scale <= 0.01) return full;
  const Seconds reduced = full * scale;
  const Seconds comfortable = task.duration * 2;
  return comfortable > reduced && comfortable < std::min(full, reduced * 2) ? comfortable : reduced;
}

}  // namespace allot::policy
