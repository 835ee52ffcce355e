#include "db/allot/nodes.h"

#include "db/core/bulk.h"

namespace allot::db {
namespace {

std::vector<Node> read_nodes(Connection& connection, const Sql& condition) {
  std::vector<Node> nodes;
  connection.each(Sql("SELECT host_id, cpus, memory, seen, offered_up_to FROM allot_node WHERE {} "
                      "ORDER BY host_id",
                      condition),
                  [&](Row& row) {
                    Node& node = nodes.emplace_back();
                    row.read(node.host, node.cpus, node.memory, node.seen, node.offered_up_to);
                  });
  if (nodes.empty()) return nodes;

  // Without the lock, a host may come between these queries.
  Node newcomer;
  const auto node_in = [&](Row& row) -> Node& {
    const auto host = row.get<HostId>();
    const auto found = std::ranges::lower_bound(nodes, host, {}, &Node::host);
    return found != nodes.end() && found->host == host ? *found : newcomer;
  };
  connection.each(Sql("SELECT host_id, result_id, name, class, submitter, priority, cpus, memory, "
                      "state, can_yield, borrower,"
                      " preemptions, ran, remaining, allowed FROM allot_claim WHERE {} ORDER BY "
                      "host_id, result_id",
                      condition),
                  [&](Row& row) {
                    Claim& claim = node_in(row).claims.emplace_back();
                    row.read(claim.result, claim.name, claim.credentials.job_class,
                             claim.credentials.submitter, claim.priority, claim.cpus, claim.memory,
                             claim.state, claim.can_yield, claim.borrower, claim.preemptions,
                             claim.ran, claim.remaining, claim.allowed);
                  });
  connection.each(
      Sql("SELECT host_id, reservation, start_time, end_time, tasks, awaited, cpus, memory FROM "
          "allot_hold WHERE {}",
          condition),
      [&](Row& row) {
        Hold& hold = node_in(row).holds.emplace_back();
        row.read(hold.reservation, hold.start, hold.end, hold.tasks, hold.awaited, hold.cpus,
                 hold.memory);
      });
  return nodes;
}

Cells claim_cells(HostId host, const Claim& claim) {
  return {{"host_id", host},
          {"result_id", claim.result},
          {"name", claim.name},
          {"class", claim.credentials.job_class},
          {"submitter", claim.credentials.submitter},
          {"priority", claim.priority},
          {"cpus", claim.cpus},
          {"memory", claim.memory},
          {"state", claim.state},
          {"can_yield", claim.can_yield},
          {"borrower", claim.borrower},
          {"preemptions", claim.preemptions},
          {"ran", claim.ran},
          {"remaining", claim.remaining},
          {"allowed", claim.allowed}};
}

}  // namespace

std::vector<Node> load_nodes(Connection& connection, const std::vector<HostId>& hosts) {
  return hosts.empty() ? std::vector<Node>{}
                       : read_nodes(connection, Sql("host_id IN ({})", hosts));
}

std::vector<Node> load_all_nodes(Connection& connection) {
  return read_nodes(connection, Sql("TRUE"));
}

std::vector<HostId> hungry_hosts(Connection& connection, TimePoint since, ResultId newest,
                                 const std::vector<HostId>& except) {
  return connection.column<HostId>(
      Sql("SELECT host_id FROM allot_node WHERE spare > 0 AND seen >= {} AND offered_up_to < {}"
          " AND host_id NOT IN ({}) ORDER BY spare DESC LIMIT 16",
          since, newest, except));
}

void store_nodes(Connection& connection, std::span<const NodeChange> changes) {
  std::vector<Cells> nodes;
  std::vector<Cells> claims;
  Sql ended;
  for (const auto& [before, after, spare] : changes) {
    nodes.push_back({{"host_id", after.host},
                     {"cpus", after.cpus},
                     {"memory", after.memory},
                     {"seen", after.seen},
                     {"offered_up_to", after.offered_up_to},
                     {"spare", spare}});
    for (const Claim& claim : after.claims) claims.push_back(claim_cells(after.host, claim));
    for (const Claim& claim : before.claims) {
      if (std::ranges::count(after.claims, claim.result, &Claim::result) == 0)
        ended.add(Sql("(host_id = {} AND result_id = {})", after.host, claim.result), " OR ");
    }
  }
  upsert_rows(connection, "allot_node", nodes, 1);
  upsert_rows(connection, "allot_claim", claims, 2);
  if (!ended.empty()) connection.execute(Sql("DELETE FROM allot_claim WHERE {}", ended));
}

void forget_nodes(Connection& connection, const std::set<HostId>& hosts) {
  if (hosts.empty()) return;
  for (const char* table : {"allot_claim", "allot_hold", "allot_node"})
    connection.execute(Sql("DELETE FROM {} WHERE host_id IN ({})", Sql::trusted(table), hosts));
}

void store_holds(Connection& connection, std::span<const Node> nodes) {
  std::vector<HostId> hosts;
  std::vector<Cells> rows;
  for (const Node& node : nodes) {
    hosts.push_back(node.host);
    for (const Hold& hold : node.holds) {
      rows.push_back({{"host_id", node.host},
                      {"reservation", hold.reservation},
                      {"start_time", hold.start},
                      {"end_time", hold.end},
                      {"tasks", hold.tasks},
                      {"awaited", hold.awaited},
                      {"cpus", hold.cpus},
                      {"memory", hold.memory}});
    }
  }
  in_batches(hosts, [&](auto batch) {
    connection.execute(Sql("DELETE FROM allot_hold WHERE host_id IN ({})", batch));
  });
  insert_rows(connection, "allot_hold", rows);
}

}  // namespace allot::db
