// The `allot_report` table: what one server has found out, for all to show.
#pragma once

#include <optional>
#include <string>

#include "db/core/connection.h"

namespace allot::db {

struct StoredReport {
  TimePoint time;
  Seconds cost{};
  std::string body;
};

// The message of the latest request that failed.
inline constexpr std::string_view failure_report = "failure";

[[nodiscard]] std::optional<StoredReport> stored_report(Connection& connection,
                                                        std::string_view name);
void store_report(Connection& connection, std::string_view name, const StoredReport& report);

// It has so few results and hosts that all of them can be counted at once.
[[nodiscard]] bool is_small_project(Connection& connection);

}  // namespace allot::db
