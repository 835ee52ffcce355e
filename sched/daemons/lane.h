// Background work, as the runner sees it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/log.h"
#include "config/project.h"
#include "db/core/connection.h"

namespace allot::daemons {

// What a step has to work with.
struct StepContext {
  db::Connection& connection;
  const config::Project& project;
  TimePoint now;
  const Log& log;
  std::function<bool()> interrupted = [] { return false; };  // If so, it should end at once.
};

// A piece of work that one process at a time does, in bounded steps. Lanes do not wait for each
// other.
struct Lane {
  std::string name;                              // Of its lease.
  std::function<bool(const StepContext&)> step;  // Returns whether it found anything to do.
  bool is_spare =
      false;  // It only speeds another lane's work up, so a busy runner leaves it waiting.
};

// A sort of background work.
struct Work {
  std::string_view name;       // On a cluster, one node at a time does all of it.
  std::string_view complaint;  // For the log, when it fails.
  bool (*is_on)(const config::Project&);
  std::vector<Lane> (*due_lanes)(const StepContext&);
};

// One step under the lane's lease. Returns false if it found nothing, or another has the lease.
bool take_step(const Work& work, const Lane& lane, StepContext context);

// One step of each lane that is due, or becomes so meanwhile. Returns whether any found something.
bool take_steps(const Work& work, const StepContext& context);

[[nodiscard]] bool daemons_may_run(const config::Project& project);

}  // namespace allot::daemons
