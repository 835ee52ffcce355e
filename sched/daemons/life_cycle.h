// The work of the stock transitioner, validator, assimilator and file deleter.
//
// It keeps nothing in memory between steps, and moves a job from one stock state to the next in one
// transaction. So it can be killed at any moment, and the stock daemons can take over from it.
#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "config/project.h"
#include "db/core/connection.h"

namespace allot::daemons {

using Reporter = std::function<void(const std::string& line)>;

// One bounded step of each of the four. Returns how many jobs it handled, so 0 means that nothing
// is due. It does nothing without <allot_life_cycle/>, with a stop_daemons file, or while another
// process is at it. A job that cannot be advanced is postponed alone; an outage throws.
std::size_t advance_jobs(db::Connection& connection, const config::Project& project, TimePoint now,
                         const Reporter& report, const std::stop_token& stop = {});

}  // namespace allot::daemons
