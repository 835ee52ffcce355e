#include "diagnose/offers.h"

#include "db/reports/history.h"
#include "db/stock/results.h"
#include "wire/limits.h"

namespace allot::diagnose {

std::map<std::string, HostGroup> offer_to_hosts(db::Connection& connection,
                                                const SendableResult& job, const Changes& changes,
                                                std::size_t hosts, std::uint64_t seed) {
  // A host has just had its fill at its last contact, and would seem to have no room.
  const rpc::DryRun dry_run{.jobs = std::vector{job},
                            .copies = db::sent_results(connection, {job.workunit}),
                            .adjust = [](policy::Snapshot& snapshot) { snapshot.held.clear(); }};
  std::map<std::string, HostGroup> groups;
  for (const HostId host : db::latest_hosts(connection, hosts)) {
    const auto kept = db::kept_request(connection, host);
    if (!kept) continue;
    try {
      const Trial trial(connection, *kept, changes, seed, dry_run);
      ++groups.try_emplace(trial.reason(), HostGroup{0, host, trial.outcome()}).first->second.hosts;
    } catch (const wire::BadRequest&) {
      continue;  // Its free text was made to look like the parts that are cut out.
    }
  }
  return groups;
}

}  // namespace allot::diagnose
