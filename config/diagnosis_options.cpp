#include "config/option_table.h"

namespace allot::config {
namespace {

Topic logging_topic(Options& options) {
  LogOptions& log = options.log;
  return {
      "Logging",
      {
          {"sched_debug_level", &log.level,
           "1 [logs](logs.md) faults, 2 also hosts that are turned away, 3 every request, 4 every "
           "line below"},
          {"debug_send", &log.send, "the request, each task, the refusals and how the fill ended"},
          {"debug_send_job", &log.send_job, "each task alone"},
          {"debug_send_scan", &log.send_scan, "the refusals alone"},
          {"debug_version_select", &log.version_select,
           "each version: what it lacks, or its speed and whether it won"},
          {"debug_handle_results", &log.handle_results, "each report"},
          {"debug_resend", &log.resend, "lost tasks"},
          {"debug_quota", &log.quota, "the day's count for each version"},
          {"debug_credit", &log.credit, "the versions' credit scales, when they are worked out"},
          {"debug_prefs", &log.prefs, "the venue and the limits in force"},
          {"debug_assignment", &log.assignment, "targeted and broadcast jobs, sent or not"},
          {"debug_keyword", &log.keyword, "the keywords of the request and of each task"},
          {"debug_edf_sim_workload", &log.workload, "the tasks that the host has queued"},
          {"debug_edf_sim_detail", &log.deadlines, "what the deadline check assumed of each task"},
          {"debug_locality", &log.locality,
           "tasks that were chosen for a file that the host holds"},
          {"debug_locality_lite", &log.locality_lite, "the same"},
          {"debug_client_files", &log.client_files, "the files that a host holds or is to delete"},
          {"debug_request_details", &log.request_details, "the host, as it describes itself"},
          {"debug_request_headers", &log.request_headers,
           "the HTTP headers that say where a request came from"},
          {"debug_user_messages", &log.user_messages, "what the volunteer was told"},
          {"debug_fcgi", &log.process, "each request's number in its process, and its time"},
          {"debug_req_reply_dir", &options.capture_dir,
           "[save](logs.md#saving-requests) every request and reply in this folder"},
          {"allot_debug_host", &options.watched_hosts, "log everything about this host"},
          {"allot_debug_user", &options.watched_users, "log everything about this user's hosts"},
          {"allot_log_json", &options.log_as_json, "write the log as JSON lines"},
          {"debug_vda", Unused{}, "volunteer data archival is not supported"},
          {"scheduler_log_buffer", Unused{}, "each request's lines are written at once"},
      }};
}

Topic monitoring_topic(Options& options) {
  return {
      "Monitoring",
      {
          {"allot_status_password", &options.status_password,
           "opens the [status page and the metrics](../how-to/monitoring.md) to those who give it"},
          {"allot_record_decisions", &options.record_decisions,
           "keep the counts and contacts that those, and `allot explain --host`, show"},
          {"allot_history_days", Scaled{&options.history, one_day.count()},
           "how long they are kept"},
          {"allot_owner_log_url", &options.owner_log_url,
           "the scheduler's address; if set, an empty reply [links](logs.md#the-owners-log) to "
           "the host's last decisions"},
      }};
}

}  // namespace

Topics diagnosis_topics(Options& options) {
  return {logging_topic(options), monitoring_topic(options)};
}

}  // namespace allot::config
