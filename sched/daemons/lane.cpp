#include "daemons/lane.h"

#include <set>

#include "db/core/lease.h"

namespace allot::daemons {

bool take_step(const Work& work, const Lane& lane, StepContext context) {
  db::Lease lease(context.connection, lane.name);
  context.interrupted = [&, stopped = context.interrupted] {
    return stopped() || !lease.hold(work.name);
  };
  return !context.interrupted() && lane.step(context);
}

bool take_steps(const Work& work, const StepContext& context) {
  std::set<std::string> stepped;
  bool found = false;
  for (bool again = work.is_on(context.project); again;) {
    again = false;
    for (const Lane& lane : work.due_lanes(context)) {
      if (stepped.insert(lane.name).second && take_step(work, lane, context)) found = again = true;
    }
  }
  return found;
}

bool daemons_may_run(const config::Project& project) {
  return !fs::exists(project.directory / "stop_daemons");
}

}  // namespace allot::daemons
