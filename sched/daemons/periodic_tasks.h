#pragma once

#include <map>
#include <string>

#include "config/project.h"
#include "db/core/connection.h"
#include "policy/lifecycle/credit_scales.h"

namespace allot::daemons {

struct DutiesDone {
  std::map<std::string, policy::CreditScales> credit_scales;  // By app, as they were stored.
};

// Runs the periodic duties that are due. Each is a bounded step, and runs once in its period for
// the whole project, however many servers call this.
DutiesDone run_duties(db::Connection& connection, const config::Project& project, TimePoint now);

}  // namespace allot::daemons
