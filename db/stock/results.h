// The scheduler's transitions of `result` and `workunit` rows.
#pragma once

#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "db/core/connection.h"
#include "model/hosts/records.h"
#include "model/plan.h"
#include "model/settings.h"

namespace allot::db {

// The server's collation decides what matches, so the caller must compare the names again.
[[nodiscard]] std::vector<ReportedResult> lock_results(Connection& connection,
                                                       const std::vector<std::string_view>& names);

// Those of the results that are in progress.
[[nodiscard]] std::map<HostId, std::vector<HeldTask>> held_among(
    Connection& connection, const std::vector<ResultId>& results, const QueueRules& rules);

// By name. Takes no locks.
[[nodiscard]] std::unordered_map<std::string, ListedResult> listed_results(
    Connection& connection, const std::vector<std::string_view>& names);

// Sent or not, by the names of their results.
[[nodiscard]] std::unordered_map<std::string, SendableResult> jobs_named(
    Connection& connection, const std::vector<std::string_view>& names, const QueueRules& rules);

[[nodiscard]] std::set<WorkunitId> workunits_named(Connection& connection,
                                                   const std::vector<std::string_view>& names);

struct SentResult {
  WorkunitId workunit{};
  Holder holder;
};

// Every copy of those jobs that was ever sent.
[[nodiscard]] std::vector<SentResult> sent_results(Connection& connection,
                                                   const std::vector<WorkunitId>& workunits);

[[nodiscard]] std::unordered_map<ResultId, JobText> job_texts(Connection& connection,
                                                              const std::vector<ResultId>& ids);

// How the host's latest tasks ended, and how an app's latest ended on hosts with one card.
[[nodiscard]] std::vector<Ending> recent_endings(Connection& connection, HostId host);
[[nodiscard]] std::vector<Ending> recent_endings_on_single_cards(Connection& connection, AppId app);

// Ends tasks that their host has thrown away.
void detach_tasks(Connection& connection, std::span<const HeldTask> tasks, TimePoint now);

// What one request does to the results.
struct ResultChanges {
  const UserRecord& user;
  HostId host{};
  std::span<const Receipt> receipts;
  const Plan& plan;
};

// Throws a conflict if any result is not in the state that the plan assumed.
void store_results(Connection& connection, std::span<const ResultChanges> changes, TimePoint now,
                   Seconds grace_period);

}  // namespace allot::db
