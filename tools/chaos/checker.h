#pragma once

#include <map>
#include <set>
#include <string>

#include "chaos/history.h"
#include "config/project.h"
#include "db/connection.h"

namespace allot::chaos {

// The cases of each promise that was broken.
using Violations = std::map<std::string, std::set<std::string>>;

// Compares what the hosts saw with the database and the results folder, once all is quiet.
void check(const History& history, db::Connection& connection, const config::Project& project,
           Violations& violations);

[[nodiscard]] int unended_jobs(db::Connection& connection);

}  // namespace allot::chaos
