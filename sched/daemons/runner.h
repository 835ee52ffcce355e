#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <thread>
#include <vector>

#include "context/project_context.h"
#include "daemons/lane.h"
#include "db/core/database.h"
#include "observe/recorder.h"

namespace allot::daemons {

// Does a server's background work. It never throws: the first of a run of failures is logged, and
// the work is tried again.
class Runner {
 public:
  Runner(ProjectContext& project, observe::Recorder& recorder)
      : project_(project), recorder_(recorder) {}

  // For a server that stays. Each lane that is due gets a thread and a connection for its step.
  // Returns once it has been stopped, its steps have ended and the record is saved.
  void run(const std::stop_token& stop);

  // For a CGI program: one step of each lane, on the caller's thread.
  void step(const Work& work, db::Database& database);

  // Writes what the recorder has gathered. Returns false if that failed.
  bool save_record(db::Database& database);

 private:
  using Action = std::function<void(const StepContext&)>;

  struct Running {
    std::jthread thread;
    db::Database database;
    bool ended = false;
    bool found_work = false;
  };

  void start_due_lanes(const Work& work, db::Database& database);
  void start(const Work& work, const Lane& lane);
  void collect_ended_lanes();

  // `name` tells this action's failures from those of the work's other actions.
  bool attempt(const Work& work, const std::string& name, db::Database& database,
               const Action& action);

  ProjectContext& project_;
  observe::Recorder& recorder_;
  int timeouts_allowed_ = 1;

  std::mutex mutex_;
  std::condition_variable_any lane_ended_;
  std::map<std::string_view, std::set<std::string>> failing_;  // By complaint.
  std::set<std::string> resting_;  // Lanes that have found nothing in this second.
  std::vector<db::Database> idle_databases_;
  std::map<std::string, Running> running_;
};

}  // namespace allot::daemons
