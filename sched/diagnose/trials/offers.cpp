#include "diagnose/trials/offers.h"

#include <algorithm>

#include "db/reports/history.h"
#include "db/reports/inspection.h"
#include "db/stock/results.h"
#include "diagnose/hosts.h"
#include "observe/messages/messages.h"
#include "wire/limits.h"

namespace allot::diagnose {
namespace {

// Any other host has just had its fill at its last contact, and would seem to have no room.
void free_unless_dedicated(policy::Snapshot& snapshot) {
  const auto& dedicated_hosts = snapshot.catalog.dedicated_hosts;
  if (!dedicated_hosts || !dedicated_hosts->hosts.contains(snapshot.host.id)) snapshot.held.clear();
}

bool passes_by_itself(Reason reason) {
  return reason == Reason::too_slow_for_batch ||
         (reason >= Reason::reply_limit && reason <= Reason::not_asked &&
          reason != Reason::daily_quota);
}

bool will_take_it(const Trial& trial) {
  const Plan& plan = trial.call().answer.reply.plan;
  return !plan.tasks.empty() || std::ranges::any_of(observe::excuses(plan, trial.call().request),
                                                    passes_by_itself, &observe::Excuse::reason);
}

}  // namespace

Answers offer_to_hosts(db::Connection& connection, const SendableResult& job,
                       const Changes& changes, const Round& round) {
  const rpc::DryRun dry_run{.jobs = std::vector{job},
                            .copies = db::sent_results(connection, {job.workunit}),
                            .adjust = free_unless_dedicated};
  Answers answers;
  Answers of_absent;  // They will take nothing, but can still show what is wrong with the job.
  for (const HostId host : db::latest_hosts(connection, round.hosts)) {
    const auto kept = db::kept_request(connection, host);
    const auto profile = db::host_profile(connection, host);
    if (!kept || !profile) continue;
    const bool is_absent = is_past_its_time(*changes.project(), host, profile->last_contact);
    if (is_absent && !answers.empty()) continue;
    try {
      const Trial trial(connection, *kept, changes, round.seed, dry_run);
      HostGroup& group =
          (is_absent ? of_absent : answers)
              .try_emplace(trial.reason(), HostGroup{0, host, trial.outcome(), will_take_it(trial)})
              .first->second;
      ++group.hosts;
      if (round.until_taken && group.will_take_it && !is_absent) break;
    } catch (const wire::BadRequest&) {
      continue;  // Its free text was made to look like the parts that are cut out.
    }
  }
  const bool one_would =
      std::ranges::any_of(of_absent, [](const auto& entry) { return entry.second.will_take_it; });
  return answers.empty() && !one_would ? of_absent : answers;
}

int hosts_in(const Answers& answers) {
  int hosts = 0;
  for (const auto& [reason, group] : answers) hosts += group.hosts;
  return hosts;
}

const Answers::value_type& commonest(const Answers& answers) {
  return *std::ranges::max_element(answers, {}, [](const Answers::value_type& entry) {
    return std::tuple(entry.first.empty(), entry.second.will_take_it, entry.second.hosts);
  });
}

}  // namespace allot::diagnose
