#include "db/allot/holdings.h"

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "db/stock/results.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

// Every scheduler sets the first two. The third tells apart two hosts that have had one id.
std::int64_t stamp_of(int sequence, TimePoint contact, TimePoint created) {
  return number(file_key(fmt::format("{} {} {}", sequence, number(contact), number(created))));
}

}  // namespace

void Holdings::load(std::span<const HostRecord* const> hosts) {
  std::map<HostId, std::int64_t> stamps;
  std::vector<HostId> ids;
  for (const HostRecord* host : hosts) {
    stamps[host->id] = stamp_of(host->sequence, host->last_contact, host->created);
    ids.push_back(host->id);
  }
  if (ids.empty()) return;
  connection_.defer_each(
      Sql("SELECT host_id, stamp, newest, results FROM allot_holding WHERE host_id IN ({})", ids),
      [this, stamps = std::move(stamps)](Row& row) {
        const auto host = row.get<HostId>();
        if (row.get<std::int64_t>() != stamps.at(host)) return;
        row.read(known_[host].newest);
        std::vector<ResultId>& results = known_[host].results;
        const auto text = row.get<std::string>();
        for (const std::string_view word : split(text, ",")) {
          std::int64_t id = 0;
          std::from_chars(word.begin(), word.end(), id);
          results.push_back(ResultId{id});
        }
      });
}

std::map<HostId, std::vector<HeldTask>> Holdings::tasks_of(
    std::span<const HostId> hosts, const std::unordered_set<ResultId>& ending,
    const QueueRules& rules) {
  if (hosts.empty()) return {};
  std::vector<ResultId> listed;
  Sql unseen;
  for (const HostId host : hosts) {
    std::ranges::copy(std::exchange(known_[host].results, {}), std::back_inserter(listed));
    unseen.add(Sql("hostid = {} AND id > {}", host, known_[host].newest), " OR ");
  }
  connection_.each(
      Sql("SELECT hostid, id, server_state = {} FROM result IGNORE INDEX (PRIMARY) WHERE {}",
          ServerState::in_progress, unseen),
      [&](Row& row) {
        ResultId& newest = known_.at(row.get<HostId>()).newest;
        const auto result = row.get<ResultId>();
        newest = std::max(newest, result);
        if (row.get<bool>()) listed.push_back(result);
      });
  std::erase_if(listed, [&](ResultId result) { return ending.contains(result); });
  auto held = held_among(connection_, listed, rules);
  for (const HostId host : hosts) {
    for (const HeldTask& task : held[host]) known_[host].results.push_back(task.job.result);
  }
  return held;
}

void Holdings::update(const HostRecord& host, int sequence, TimePoint now,
                      std::vector<ResultId> ended, const std::vector<ResultId>& sent) {
  const auto found = known_.find(host.id);
  if (found == known_.end()) return;
  auto& [stamp, newest, results] = found->second;
  stamp = stamp_of(sequence, now, host.created);
  std::ranges::sort(ended);
  std::erase_if(results,
                [&](ResultId result) { return std::ranges::binary_search(ended, result); });
  results.insert(results.end(), sent.begin(), sent.end());
  for (const ResultId result : sent) newest = std::max(newest, result);
}

void Holdings::store() {
  std::vector<Cells> rows;
  rows.reserve(known_.size());
  for (const auto& [host, holding] : known_) {
    const std::string list = holding.results.empty() ? "" : Sql("{}", holding.results).text();
    rows.push_back({{"host_id", host},
                    {"stamp", holding.stamp},
                    {"newest", holding.newest},
                    {"results", list}});
  }
  upsert_rows(connection_, "allot_holding", rows, 1);
}

void sweep_holdings(Connection& connection) {
  constexpr std::string_view cursor = "swept:allot_holding";
  const auto from = static_cast<std::int64_t>(read_state(connection, cursor));
  std::int64_t to = 0;
  std::vector<std::int64_t> stale;
  // A merged host has no user, and the id of its successor in place of its counter.
  connection.each(
      Sql("SELECT l.host_id, h.userid, h.rpc_seqno FROM allot_holding l LEFT JOIN host h"
          " ON h.id = l.host_id WHERE l.host_id > {} ORDER BY l.host_id LIMIT 2000",
          from),
      [&](Row& row) {
        row.read(to);
        if (row.get<UserId>() == UserId{}) stale.insert(stale.end(), {to, row.get<std::int64_t>()});
      });
  if (!stale.empty()) {
    // Without the lock, a request in flight would write its list again.
    Transaction transaction(connection);
    std::ignore = connection.column<HostId>(
        Sql("SELECT id FROM host WHERE id IN ({}) ORDER BY id FOR UPDATE", stale));
    connection.execute(Sql("DELETE FROM allot_holding WHERE host_id IN ({})", stale));
    transaction.commit();
  }
  if (to != from) write_state(connection, cursor, static_cast<double>(to));
}

}  // namespace allot::db
