#include "config/option_table.h"

namespace allot::config {

Topics diagnosis_topics(Options& options) {
  LogOptions& log = options.log;
  return {{"Logging",
           {
               {"sched_debug_level", &log.level},
               {"debug_send", &log.send},
               {"debug_send_job", &log.send_job},
               {"debug_version_select", &log.version_select},
               {"debug_handle_results", &log.handle_results},
               {"debug_resend", &log.resend},
               {"debug_quota", &log.quota},
               {"debug_prefs", &log.prefs},
               {"debug_user_messages", &log.user_messages},
           }}};
}

}  // namespace allot::config
