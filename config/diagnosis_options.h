// What the scheduler tells its admins.
#pragma once

namespace allot::config {

struct LogOptions {
  int level = 3;  // 1 errors, 2 warnings, 3 requests.
  bool send = false;
  bool send_job = false;
  bool version_select = false;
  bool handle_results = false;
  bool resend = false;
  bool quota = false;
  bool prefs = false;
  bool user_messages = false;
};

struct DiagnosisOptions {
  LogOptions log;
};

}  // namespace allot::config
