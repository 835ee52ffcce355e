// The `assignment` table: jobs that are aimed at a host, a user, a team or everybody.
#pragma once

#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/hosts/records.h"
#include "model/jobs/sendable_result.h"
#include "model/settings.h"

namespace allot::db {

struct AssignedJob {
  Assignment assignment;  // Its job has no result.
  std::string name;
  std::string output_template;
};

// Those of which this host could have a copy: for its user, then itself, then its team, and the
// broadcasts last. The targeted ones are locked.
[[nodiscard]] std::vector<AssignedJob> lock_assignments(Connection& connection,
                                                        const UserRecord& user, HostId host,
                                                        const Settings& settings, TimePoint now);

// An unsent result.
[[nodiscard]] ResultId insert_result(Connection& connection, const SendableResult& job,
                                     const std::string& name, std::string_view document,
                                     TimePoint now);

}  // namespace allot::db
