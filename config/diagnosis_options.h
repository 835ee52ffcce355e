// What the scheduler tells its admins.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "model/units.h"

namespace allot::config {

// Which sorts of line a request leaves in the log.
struct LogOptions {
  int level = 3;  // 1 errors, 2 warnings, 3 requests, 4 everything.
  bool send = false;
  bool send_scan = false;
  bool send_job = false;
  bool version_select = false;
  bool handle_results = false;
  bool resend = false;
  bool quota = false;
  bool credit = false;
  bool prefs = false;
  bool assignment = false;
  bool keyword = false;
  bool workload = false;
  bool deadlines = false;
  bool locality = false;
  bool locality_lite = false;
  bool client_files = false;
  bool request_headers = false;
  bool request_details = false;
  bool user_messages = false;
  bool process = false;

  [[nodiscard]] bool has(bool LogOptions::* topic) const { return level >= 4 || this->*topic; }
};

struct DiagnosisOptions {
  LogOptions log;
  bool log_as_json = false;
  std::set<std::int64_t> watched_hosts;
  std::set<std::int64_t> watched_users;
  std::string capture_dir;

  bool record_decisions = true;
  Seconds history = 7 * one_day;
  std::string status_password;
  std::string owner_log_url;

  [[nodiscard]] LogOptions log_for(HostId host, UserId user) const {
    const bool watched =
        watched_hosts.contains(number(host)) || watched_users.contains(number(user));
    return watched ? LogOptions{.level = 4} : log;
  }
};

}  // namespace allot::config
