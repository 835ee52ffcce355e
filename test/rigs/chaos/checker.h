#pragma once

#include <map>
#include <set>
#include <string>

#include "chaos/history.h"
#include "config/project.h"
#include "db/core/connection.h"

namespace allot::chaos {

// The cases of each promise that was broken.
using Violations = std::map<std::string, std::set<std::string>>;

// A task that was taken for abandoned may be reported after all, which leaves no trace in its row.
// This makes one, and must be called before the trial.
void note_detached_tasks(db::Connection& connection);

// Compares what the hosts saw with the database, once all is quiet.
void check(const History& history, db::Connection& connection, Violations& violations);

// Collects every batch, and compares each answer with the right one. Returns how many there were.
std::int64_t check_answers(db::Connection& connection, const config::Project& project,
                           Violations& violations);

[[nodiscard]] int unended_jobs(db::Connection& connection);

}  // namespace allot::chaos
