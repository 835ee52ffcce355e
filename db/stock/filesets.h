// The optional `fileset` and `sched_trigger` tables, through which the scheduler and a locality
// project's work generator talk. Without them there is nobody to ask.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "db/core/connection.h"

namespace allot::db {

// One of the files that the generator advertises. Empty if there is none.
[[nodiscard]] std::string advertised_file(Connection& connection, std::uint64_t seed);

struct Triggers {
  std::vector<std::int64_t> ids;
  std::set<std::string> promised;  // The files for which the generator may yet make jobs.
};

[[nodiscard]] Triggers triggers_of(Connection& connection, const std::vector<std::string>& files);

// The files that are not promised are flagged for removal from the generator's working set.
void ask_for_more_work(Connection& connection, const Triggers& triggers);

}  // namespace allot::db
