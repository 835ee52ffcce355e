#include "daemons/runner.h"

#include <algorithm>

#include "base/clock.h"
#include "daemons/life_cycle.h"
#include "daemons/periodic_tasks.h"

namespace allot::daemons {
namespace {

constexpr std::size_t most_idle_connections = 4;

// Each lane has a connection, and requests need theirs too.
constexpr std::size_t lanes_that_leave_no_room = 32;

}  // namespace

void Runner::run(const std::stop_token& stop) {
  timeouts_allowed_ = 2;  // Nobody waits for this work.
  db::Database database;
  for (std::chrono::steady_clock::time_point next_second; !stop.stop_requested();) {
    collect_ended_lanes();
    if (const auto now = std::chrono::steady_clock::now(); now >= next_second) {
      next_second = now + std::chrono::seconds{1};
      resting_.clear();
      project_.retry_login();
      save_record(database);
      start_due_lanes(periodic_work, database);
    }
    start_due_lanes(life_cycle_work, database);

    // What one lane has done may be work for another.
    std::unique_lock lock(mutex_);
    lane_ended_.wait_until(lock, stop, next_second, [&] {
      return std::ranges::any_of(running_, [](const auto& lane) { return lane.second.found_work; });
    });
  }
  for (auto& [name, lane] : running_) lane.thread.request_stop();
  for (auto& [name, lane] : running_) lane.thread.join();
  running_.clear();
  save_record(database);
}

void Runner::step(const Work& work, db::Database& database) {
  attempt(work, "", database, [&](const StepContext& context) { take_steps(work, context); });
}

bool Runner::save_record(db::Database& database) {
  return !recorder_.has_news() ||
         attempt(periodic_work, "record", database, [&](const StepContext& context) {
           recorder_.flush(context.connection, context.now);
         });
}

void Runner::start_due_lanes(const Work& work, db::Database& database) {
  attempt(work, "", database, [&](const StepContext& context) {
    for (const Lane& lane : work.due_lanes(context)) {
      if (lane.is_spare && running_.size() >= lanes_that_leave_no_room) continue;
      if (!running_.contains(lane.name) && !resting_.contains(lane.name)) start(work, lane);
    }
  });
}

void Runner::start(const Work& work, const Lane& lane) {
  Running& running = running_[lane.name];
  if (!idle_databases_.empty()) {
    running.database = std::move(idle_databases_.back());
    idle_databases_.pop_back();
  }
  try {
    running.thread = std::jthread([this, &work, lane, &running](const std::stop_token& stop) {
      bool found = false;
      attempt(work, lane.name, running.database, [&](StepContext context) {
        context.interrupted = [&] { return stop.stop_requested(); };
        found = take_step(work, lane, std::move(context));
      });
      const std::scoped_lock lock(mutex_);
      running.ended = true;
      running.found_work = found;
      lane_ended_.notify_one();
    });
  } catch (const std::system_error&) {
    running_.erase(lane.name);
    throw;
  }
}

void Runner::collect_ended_lanes() {
  const std::scoped_lock lock(mutex_);
  for (auto at = running_.begin(); at != running_.end();) {
    auto& [name, lane] = *at;
    if (!lane.ended) {
      ++at;
      continue;
    }
    if (!lane.found_work) resting_.insert(name);
    if (lane.database.is_open() && idle_databases_.size() < most_idle_connections)
      idle_databases_.push_back(std::move(lane.database));
    at = running_.erase(at);
  }
}

bool Runner::attempt(const Work& work, const std::string& name, db::Database& database,
                     const Action& action) {
  const auto project = project_.current();
  try {
    if (!project || !work.is_on(*project)) return true;
    const config::Options& options = project->options;
    db::Connection& connection =
        database.open(options.database, timeouts_allowed_ * options.database_timeout);
    action({connection, *project, current_time(), project_.log()});
    const std::scoped_lock lock(mutex_);
    failing_[work.complaint].erase(name);
    return true;
  } catch (const std::exception& error) {
    const auto* cause = dynamic_cast<const db::Error*>(&error);
    if (cause != nullptr && cause->is_conflict())
      return false;  // A race that was lost is run again.
    if (cause != nullptr && name != "record" && project->options.record_decisions)
      recorder_.count_database_error();
    database.close();
    const std::scoped_lock lock(mutex_);
    std::set<std::string>& failing = failing_[work.complaint];
    if (failing.empty()) project_.log().line(Level::warn, "{}: {}", work.complaint, error.what());
    failing.insert(name);
    return false;
  }
}

}  // namespace allot::daemons
