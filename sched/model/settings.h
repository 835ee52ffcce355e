// The options that scheduling depends on. docs/reference/options.md describes each.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/jobs/sendable_result.h"
#include "model/pattern.h"
#include "model/units.h"

namespace allot {

struct DatabaseLogin {
  std::string host;  // A name, "name:port" or the path of a socket.
  std::string name;
  std::string user;
  std::string password;
  std::string fallback_hosts;  // Like `host`, with blanks or commas between them.

  // Paths. With an authority, only a verified and encrypted connection will do.
  std::string tls_authority;
  std::string tls_certificate;
  std::string tls_key;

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

enum class Sharing : std::uint8_t { none, apps, batches, submitters };

// What the feeder's command line says, whether or not that program still runs.
struct Feeder {
  SendOrder order = SendOrder::priority;
  Sharing sharing = Sharing::none;
  std::set<UserId> submitters;
  std::set<AppId> apps;   // Empty means all.
  Seconds stale_after{};  // A job that has waited this long is freed of its redundancy class.
  bool enabled = false;   // The start script runs it.
};

// Full locality scheduling, in which a job called "F__x" works on the file F.
struct Locality {
  bool always = false;
  double probability = 0;  // That it applies to a request.
  bool sorted_order = false;
  Seconds wait_period{};
  Seconds send_timeout{};
  std::vector<Pattern> workunit_files;
  std::vector<Pattern> sticky_files;
  int deletion_strategy = 0;

  [[nodiscard]] bool is_on() const { return always || probability > 0; }
};

struct Reliability {
  int priority = 0;  // Results from this one up need a reliable host. 0 is none.
  Seconds longest_turnaround{};
  double deadline_scale = 0;
};

// What decides how a job is filed: its bucket, its place and its files.
struct QueueRules {
  SendOrder order = SendOrder::priority;
  Sharing sharing = Sharing::none;
  int reliable_priority = 0;
  bool user_filter = false;
  bool batch_acceleration = false;
  bool size_classes = false;
  bool keywords = false;
  bool files_in_names = false;
  bool credentials = false;
  std::set<AppId> apps_with_sticky_files;

  friend bool operator==(const QueueRules&, const QueueRules&) = default;
};

// How many are allowed at once, and again in each period. 0 is no limit.
struct AccountLimits {
  int wrong_passwords = 60;  // These two are for an hour,
  int new_accounts = 60;
  int new_hosts = 200;  // and these for a day.
  int failed_tasks = 1000;
};

struct Settings {
  int min_client_version = 0;
  Seconds min_sendwork_interval{};
  bool dont_send_jobs = false;
  std::vector<Pattern> banned_systems;
  std::vector<Pattern> banned_cpus;
  bool ban_amd_k6 = false;
  std::set<std::int64_t> users_not_searched;

  int tasks_per_reply = 10;
  int max_cpus = 64;
  int gpu_multiplier = 0;
  int daily_quota = 0;
  int new_account_tasks = 1000;
  AccountLimits account_limits;
  InProgressLimits in_progress;
  std::map<std::string, InProgressLimits, std::less<>> in_progress_by_app;

  Bytes disk_min_free = gigabyte;
  bool ignore_deadlines = false;
  bool count_all_projects = false;
  Seconds grace_period{};
  bool one_copy_per_user = false;
  bool one_copy_per_host = false;
  bool own_validator = false;    // Our life cycle judges the results.
  Seconds time_for_others{600};  // To take a job that a host has failed twice.
  bool resend_lost = false;
  bool non_cpu_intensive = false;

  Feeder feeder;
  Locality locality;
  Reliability reliability;
  int homogeneous_redundancy = 0;
  bool in_passes = false;
  bool distinct_beta_apps = false;
  bool size_classes = false;
  bool batch_acceleration = false;
  bool keywords = false;
  bool user_filter = false;
  bool targeted_jobs = false;
  bool broadcast_jobs = false;
  bool has_reservations = false;

  int most_reports_read = 0;  // Two names for one limit. 0 is none.
  int most_reports_handled = 0;
  bool drop_success_stderr = false;
  bool send_aborts = false;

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
  bool finish_batches = false;
  Seconds purge_after = 30 * one_day;  // 0 is never.

  [[nodiscard]] bool keeps_samples() const {
    return learn || limit_risk || extend_time_limits || throttle_failures;
  }
};

}  // namespace allot
