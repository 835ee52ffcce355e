#include "project/jobs/runtime.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "db/core/schema.h"
#include "db/stock/admin.h"

namespace allot::project {

void convert_runtime(db::Connection& connection, AppId app, Figures& figures, Remember remember) {
  if (!figures.runtime) return;
  const std::string name = fmt::format("speed_for_runtime:{}", number(app));
  double speed = db::read_state(connection, name);
  if (speed <= 0) {
    speed = db::median_cpu_speed(connection, later(current_time(), -7 * one_day)).value;
    if (speed <= 0) speed = speed_without_benchmark;
    if (remember == Remember::yes) db::write_state(connection, name, speed);
  }
  figures.estimate = *figures.runtime * speed;
}

}  // namespace allot::project
