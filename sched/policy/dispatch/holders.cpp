#include "policy/dispatch/holders.h"

#include <algorithm>

namespace allot::policy {

namespace {

bool limits_copies(const SendableResult& job, const Settings& settings) {
  return job.copies > 1 || settings.one_copy_per_user || settings.one_copy_per_host;
}

}  // namespace

bool has_holder_rules(const SendableResult& job, const Settings& settings) {
  return limits_copies(job, settings) || job.rules.needs_wrapper ||
         (settings.finish_batches && job.batch != 0);
}

bool has_only_failed(const Snapshot& snapshot, AppId app) {
  bool has_failed = false;
  for (const auto& [key, runtime] : snapshot.runtimes) {
    if (runtime.app != app) continue;
    if (std::ranges::any_of(runtime.samples, &Sample::is_success)) return false;
    has_failed = has_failed || !runtime.samples.empty();
  }
  return has_failed;
}

// A host that lacks what the program needs would fail each job twice, before any other saw it.
Taker taker_for(const SendableResult& job, const Snapshot& snapshot) {
  const Settings& settings = snapshot.settings;
  Taker taker = taker_of(job.rules, snapshot.user, snapshot.host.id, snapshot.trusted, settings);
  if (taker.is_forgiven) taker.forgiven_before = later(snapshot.now, -settings.time_for_others);
  taker.minds_single_copies = limits_copies({}, settings);
  taker.minds_backups = settings.finish_batches;
  if (job.rules.needs_wrapper && taker.is_forgiven && snapshot.has_peers &&
      has_only_failed(snapshot, job.app)) {
    taker.strikes_that_bar = 1;
    taker.minds_single_copies = true;
  }
  return taker;
}

bool has_had_its_turn(const SendableResult& job, const Claims& claims, const Snapshot& snapshot) {
  if (snapshot.stale_jobs.contains(job.workunit)) return true;
  const auto [first, last] = claims.holders.equal_range(job.workunit);
  if (first == last) return false;
  const Taker usual = taker_for(job, snapshot);
  const std::optional<Taker> taker = job.copies > 1 ? usual : usual.for_single_copy();
  if (!taker) return false;
  int strikes = 0;
  for (auto holder = first; holder != last; ++holder) strikes += taker->strikes_for(holder->second);
  return strikes >= taker->strikes_that_bar;
}

}  // namespace allot::policy
