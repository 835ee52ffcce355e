#include "daemons/runner.h"

#include <condition_variable>
#include <mutex>

#include "base/clock.h"
#include "daemons/life_cycle.h"

namespace allot::daemons {

bool Worker::step(const std::stop_token& stop) {
  try {
    const auto project = scheduler_.project();
    if (!project || !project->options.life_cycle) return false;
    const std::size_t handled = advance_jobs(
        database_.open(project->options.database, 2 * project->options.database_timeout), *project,
        current_time(), [&](const std::string& line) { scheduler_.log().line("{}", line); }, stop);
    failing_ = false;
    return handled > 0;
  } catch (const std::exception& error) {
    database_.close();
    if (!failing_) scheduler_.log().line("[WARNING] the life cycle is held up: {}", error.what());
    failing_ = true;
    return false;
  }
}

void Worker::run(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stop.stop_requested()) {
    if (!step(stop)) stopped.wait_for(lock, stop, std::chrono::seconds{1}, [] { return false; });
  }
}

}  // namespace allot::daemons
