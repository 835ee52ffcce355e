// The options that scheduling depends on. docs/configuration.md describes each.
#pragma once

#include <map>
#include <set>
#include <string>

#include "model/units.h"

namespace allot {

struct DatabaseLogin {
  std::string host;  // A name, "name:port" or the path of a socket.
  std::string name;
  std::string user;
  std::string password;

  friend bool operator==(const DatabaseLogin&, const DatabaseLogin&) = default;
};

struct TaskLimit {
  int tasks = 0;  // 0 is no limit.
  bool per_processor = false;
};

struct InProgressLimits {
  TaskLimit total;
  TaskLimit cpu;
  TaskLimit gpu;  // For each maker separately.
};

struct Settings {
  int min_client_version = 0;
  Seconds min_sendwork_interval{};
  bool dont_send_jobs = false;

  int tasks_per_reply = 10;
  int max_cpus = 64;
  int gpu_multiplier = 0;
  int daily_quota = 0;
  InProgressLimits in_progress;
  std::map<std::string, InProgressLimits, std::less<>> in_progress_by_app;

  Bytes disk_min_free = gigabyte;
  bool ignore_deadlines = false;
  bool count_all_projects = false;
  Seconds grace_period{};
  bool one_copy_per_user = false;
  bool one_copy_per_host = false;
  bool resend_lost = false;

  double random_factor = 0.1;
  bool prefer_primary_platform = false;
  bool speed_from_peak_statistics = false;
  bool ignore_statistics = false;
  std::set<std::string, std::less<>> apps_without_statistics;

  bool learn = true;
  bool explore = true;
  bool limit_risk = true;
  bool extend_time_limits = true;
  bool throttle_failures = true;
  bool count_queue = true;
  bool watch_weak_cards = true;

  [[nodiscard]] bool keeps_samples() const {
    return learn || limit_risk || extend_time_limits || throttle_failures;
  }
};

}  // namespace allot
