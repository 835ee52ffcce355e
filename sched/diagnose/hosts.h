// How each host is doing.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/reports/host_lists.h"
#include "model/catalog.h"

namespace allot::diagnose {

struct HostState : db::HostLine {
  std::int64_t valid = 0;
  std::int64_t invalid = 0;
  std::int64_t errors = 0;
  std::int64_t in_progress = 0;
  Failing failing = Failing::no;
  bool silent = false;  // It has tasks, and is long past its time to call.
  ResultId last_failure{};

  // Such as "blocked" and "failing".
  [[nodiscard]] std::vector<std::string_view> marks() const;
};

// The findings and the pages look at this many of a host's newest tasks.
inline constexpr std::size_t tasks_looked_at = 1000;

// With `most_tasks` 0 it reads all that the hosts have.
[[nodiscard]] std::vector<HostState> states_of(db::Connection& connection,
                                               const config::Project& project,
                                               const Catalog& catalog,
                                               std::vector<db::HostLine> hosts,
                                               std::size_t most_tasks = tasks_looked_at);

[[nodiscard]] bool is_past_its_time(const config::Project& project, HostId host,
                                    TimePoint last_contact);

}  // namespace allot::diagnose
