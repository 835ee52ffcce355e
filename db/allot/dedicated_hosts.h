// The reservations' policy, and what they do to stock rows.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/plan.h"

namespace allot::db {

// Both are empty if there never was a good file.
[[nodiscard]] std::string good_policy_digest(Connection& connection);
[[nodiscard]] std::string good_policy_text(Connection& connection);
void store_good_policy(Connection& connection, const std::string& digest, const std::string& text);

void forget_good_policy(Connection& connection);

struct Placement {
  TimePoint time;
  std::int64_t signature = 0;  // Of the policy and its occurrences.
};

// Until the transaction ends, nobody else changes a node.
[[nodiscard]] Placement lock_dedicated_hosts(Connection& connection);
void store_placement(Connection& connection, Placement placement);

[[nodiscard]] std::vector<HostId> existing_hosts(Connection& connection,
                                                 const std::set<HostId>& hosts);

[[nodiscard]] Credentials labels_of_batch(Connection& connection, int batch);

// An empty class, or no user, leaves that as it is.
void label_batch(Connection& connection, int batch, const std::string& job_class, UserId submitter);

// Ends the results as not needed and sent to nobody, and lets each job have one more.
void requeue(Connection& connection, const std::vector<ResultId>& results, TimePoint now);
[[nodiscard]] std::map<WorkunitId, int> times_requeued(Connection& connection,
                                                       const std::vector<WorkunitId>& workunits);

// Ends the results as failures of the program, with that as their <stderr_out>. Their jobs fail.
void fail_for_overrunning(Connection& connection, const std::vector<ResultId>& results,
                          std::string_view messages, TimePoint now);

void extend_deadlines(Connection& connection, std::span<const Extension> extensions, TimePoint now);

}  // namespace allot::db
