#include "project/reservations/silent_hosts.h"

#include "db/allot/host_control.h"
#include "db/allot/nodes.h"
#include "db/core/schema.h"
#include "db/reports/history.h"
#include "policy/reservations/silence.h"

namespace allot::project {

std::map<HostId, std::size_t> relieve_silent_hosts(db::Connection& connection,
                                                   const DedicatedHosts& dedicated_hosts,
                                                   TimePoint now) {
  const std::vector<Node> nodes = db::load_all_nodes(connection);
  TimePoint latest = db::latest_contact(connection);
  for (const Node& node : nodes) latest = std::max(latest, node.seen);
  const policy::Hearing hearing = policy::after_hearing(
      {db::read_time(connection, "heard_last"), db::read_time(connection, "deaf_until")}, latest,
      dedicated_hosts);
  db::write_time(connection, "deaf_until", hearing.deaf_until);
  db::write_time(connection, "heard_last", hearing.last);

  std::map<HostId, std::size_t> taken;
  for (const Node& node : nodes) {
    const bool has_tasks = std::ranges::any_of(
        node.claims, [](const Claim& claim) { return claim.state != Claim::State::aborted; });
    if (!has_tasks || !policy::has_gone(node, hearing, dedicated_hosts)) continue;
    db::Transaction transaction(connection);
    const auto host = db::lock_host(connection, node.host);
    if (!host || host->last_contact > later(node.seen, dedicated_hosts.poll_interval)) continue;
    taken[node.host] = db::take_back_tasks(connection, node.host, now);
    transaction.commit();
  }
  return taken;
}

}  // namespace allot::project
