// Finding a host's tasks in progress without reading its history.
#pragma once

#include <map>
#include <span>
#include <unordered_set>
#include <vector>

#include "db/core/connection.h"
#include "model/hosts/records.h"
#include "model/jobs/sendable_result.h"
#include "model/settings.h"

namespace allot::db {

// For one transaction, which must hold the hosts' locks. A host's list is trusted only if no other
// program has served the host since it was written. Otherwise its history is read once.
// Results above the newest that it has had are always looked for.
class Holdings {
 public:
  explicit Holdings(Connection& connection) : connection_(connection) {}

  // Deferred.
  void load(std::span<const HostRecord* const> hosts);

  // Of those loaded hosts, apart from the tasks that are `ending` in this transaction.
  [[nodiscard]] std::map<HostId, std::vector<HeldTask>> tasks_of(
      std::span<const HostId> hosts, const std::unordered_set<ResultId>& ending,
      const QueueRules& rules);

  // `sequence` and `now` are what the host's row is about to say.
  void update(const HostRecord& host, int sequence, TimePoint now, std::vector<ResultId> ended,
              const std::vector<ResultId>& sent);
  void store();

 private:
  struct Holding {
    std::int64_t stamp = 0;
    ResultId newest{};
    std::vector<ResultId> results;
  };

  Connection& connection_;
  std::map<HostId, Holding> known_;
};

// Goes through a stretch of the lists. Drops those of deleted and merged hosts, and of the hosts
// that a merge has given results to.
void sweep_holdings(Connection& connection);

}  // namespace allot::db
