#include "config/option_table.h"

namespace allot::config {
namespace {

Topic admission(Options& options) {
  Settings& settings = options.scheduling;
  return {
      "Who gets work, and how often",
      {
          {"min_core_client_version", ClientVersion{&settings.min_client_version},
           "older clients get no work; `720` and `72000` both mean 7.20.0"},
          {"min_core_client_version_announced", ClientVersion{&options.announced_client_version},
           "older clients are warned, until the next option's time"},
          {"min_core_client_upgrade_deadline", &options.upgrade_deadline,
           "that time, in Unix seconds; in its last three days the warning is a notice"},
          {"ban_os", &settings.banned_systems,
           "no work if it is found in the OS's name, a tab and its version"},
          {"ban_cpu", &settings.banned_cpus,
           "no work if it is found in the CPU's vendor, a tab and its model"},
          {"no_amd_k6", &settings.ban_amd_k6, "no work for an AMD Family 5 Model 8 Stepping 0"},
          {"dont_search_host_for_user", &settings.users_not_searched,
           "this user's hosts are never recognised by their description"},
          {"min_sendwork_interval", Scaled{&settings.min_sendwork_interval},
           "no new work this many seconds after any contact"},
          {"next_rpc_delay", Scaled{&options.next_rpc_delay},
           "seconds after which clients call again"},
          {"maintenance_delay", Scaled{&options.maintenance_delay},
           "the delay sent when a request cannot be served"},
          {"dont_send_jobs", &settings.dont_send_jobs, "take reports, send nothing"},
          {"ended", &options.switches.ended, "tell clients that the project is over"},
      }};
}

Topic amounts(Options& options) {
  Settings& settings = options.scheduling;
  return {"How much",
          {
              {"max_wus_to_send", &settings.tasks_per_reply,
               "tasks in a reply, times (CPUs + `gpu_multiplier` × GPUs); 0 leaves only the fixed "
               "limit of 10,000"},
              {"max_ncpus", &settings.max_cpus,
               "the most CPUs that count for threads and limits, but for the daily quota"},
              {"gpu_multiplier", &settings.gpu_multiplier,
               "a GPU's weight in the reply limit and the daily quota"},
              {"daily_result_quota", &settings.daily_quota,
               "tasks a day for each version and processor"},
              {"max_wus_in_progress", PerProcessor{&settings.in_progress.cpu},
               "unfinished tasks for each CPU"},
              {"max_wus_in_progress_gpu", PerProcessor{&settings.in_progress.gpu},
               "unfinished tasks for each GPU"},
              {"default_disk_min_free_gb", Scaled{&settings.disk_min_free, gigabyte.value},
               "free space to leave, whatever the volunteer allows"},
              {"ignore_delay_bound", &settings.ignore_deadlines, "skip the deadline check"},
              {"workload_sim", &settings.count_all_projects,
               "ask clients for every project's tasks, and count those too in the deadline check"},
              {"report_grace_period", Scaled{&settings.grace_period},
               "seconds added to the stored deadline, unknown to the client"},
              {"grace_period_hours", Scaled{&settings.grace_period, 3600}, "the same, in hours"},
              {"non_cpu_intensive", &settings.non_cpu_intensive,
               "every app is [non-CPU-intensive](../explanation/job-choice.md#special-work)"},
          }};
}

Topic job_choice(Options& options) {
  Settings& settings = options.scheduling;
  return {
      "Which job",
      {
          {"one_result_per_user_per_wu", &settings.one_copy_per_user,
           "at most one copy of a job for a user"},
          {"one_result_per_host_per_wu", &settings.one_copy_per_host,
           "at most one copy of a job for a host"},
          {"homogeneous_redundancy", &settings.homogeneous_redundancy,
           "1 for fine [classes](../explanation/job-choice.md#copies), 2 for coarse ones; an app's "
           "own column "
           "wins"},
          {"reliable_on_priority", &settings.reliability.priority,
           "results from this priority up need a [reliable "
           "host](../explanation/job-choice.md#reliable-hosts)"},
          {"reliable_max_avg_turnaround", Scaled{&settings.reliability.longest_turnaround},
           "the slowest mean turnaround, in seconds, that is still reliable"},
          {"reliable_reduced_delay_bound", &settings.reliability.deadline_scale,
           "multiplies the time given to such results, if above 0.01"},
          {"size_classes", &settings.size_classes,
           "prefer jobs whose size class suits the host's speed"},
          {"batch_accel", &settings.batch_acceleration,
           "jobs with a priority above 0 go to quick hosts only, in apps with size classes"},
          {"keyword_sched", &settings.keywords, "honour the volunteers' keywords"},
          {"user_filter", &settings.user_filter,
           "a job's batch, if it has one, is the id of the only user who may run it"},
          {"enable_assignment", &settings.targeted_jobs,
           "send [targeted jobs](../explanation/job-choice.md#special-work)"},
          {"enable_assignment_multi", &settings.broadcast_jobs, "send broadcast jobs"},
          {"sched_old", &settings.in_passes,
           "urgent jobs first, then beta apps whether selected or not; other unselected apps only "
           "if no selected one has work"},
          {"distinct_beta_apps", &settings.distinct_beta_apps,
           "with `sched_old`, beta apps must be selected too"},
      }};
}

Topic locality(Options& options) {
  Locality& rules = options.scheduling.locality;
  return {
      "Locality scheduling",
      {
          {"locality_scheduling", &rules.always,
           "choose jobs [by the files](../explanation/job-choice.md#locality) that a host holds"},
          {"locality_scheduler_fraction", &rules.probability, "do so for this share of requests"},
          {"locality_scheduling_sorted_order", &rules.sorted_order,
           "go through a host's files by name, not from a random start"},
          {"locality_scheduling_wait_period", Scaled{&rules.wait_period},
           "after asking the work generator for more, have the host call again in this many "
           "seconds"},
          {"locality_scheduling_send_timeout", Scaled{&rules.send_timeout},
           "the age in seconds at which a job goes to any well-connected host"},
          {"locality_scheduling_workunit_file", &rules.workunit_files,
           "host files that attract jobs"},
          {"locality_scheduling_sticky_file", &rules.sticky_files,
           "host files to keep; if either list is given, files on neither are deleted"},
          {"file_deletion_strategy", &rules.deletion_strategy,
           "1 deletes a file that has no more work"},
      }};
}

Topic version_choice(Options& options) {
  Settings& settings = options.scheduling;
  return {"Which version",
          {
              {"version_select_random_factor", &settings.random_factor,
               "the spread of the random factor; 0 turns it off, and exploration too"},
              {"prefer_primary_platform", &settings.prefer_primary_platform,
               "use a host's later platforms only when the earlier have nothing usable"},
              {"estimate_flops_from_hav_pfc", &settings.speed_from_peak_statistics,
               "take a host's speed from its peak-FLOP statistics, not its elapsed times"},
              {"rte_no_stats", &settings.ignore_statistics,
               "estimate from benchmarks alone, except on the anonymous platform"},
              {"allot_rte_no_stats_app", &settings.apps_without_statistics,
               "the same for the app of that name, on every platform"},
          }};
}

Topic conversation(Options& options) {
  Settings& settings = options.scheduling;
  return {"Reports and replies",
          {
              {"resend_lost_results", &settings.resend_lost,
               "send again what a host should have and does not list"},
              {"send_result_abort", &settings.send_aborts,
               "[abort](../explanation/scheduling.md#aborts) tasks that are no longer wanted; "
               "unless it is given, it is on exactly when `allot_finish_batches` is"},
              {"max_results_accepted", &settings.most_reports_read,
               "reports taken from one request; the client repeats the rest"},
              {"report_max", &settings.most_reports_handled, "the same"},
              {"dont_store_success_stderr", &settings.drop_success_stderr,
               "drop the standard error of successful tasks"},
              {"msg_to_host", &options.deliver_messages,
               "deliver the messages queued in that table, such as trickle-downs"},
              {"request_time_stats_log", &options.collect_time_stats,
               "ask each host once for its availability log, and save it as `time_stats_log/<id "
               "mod 1000>/<id>`"},
              {"strict_memory_bound", &options.switches.strict_memory_bound,
               "have clients abort tasks that exceed their memory bound"},
              {"verify_files_on_app_start", &options.switches.verify_files_on_app_start,
               "have clients check a task's files before it starts"},
              {"symstore", &options.switches.symbol_store,
               "the URL of a symbol server, for Windows crash reports"},
              {"replace_download_url_by_timezone", &options.mirrored_url,
               "the start of the file URLs that the mirrors in `download_servers` replace"},
              {"max_download_urls_per_file", &options.most_mirrors,
               "how many of those mirrors to name"},
          }};
}

Topic additions(Options& options) {
  Settings& settings = options.scheduling;
  return {
      "Beyond stock",
      {
          {"allot_learn_run_times", &settings.learn,
           "[learn](../explanation/estimates.md) each host's speed from its reports"},
          {"allot_explore_versions", &settings.explore,
           "[try](../explanation/estimates.md#exploration) versions that have not been measured"},
          {"allot_limit_risk", &settings.limit_risk,
           "send [few tasks](../explanation/estimates.md#few-tasks-while-little-is-known) until a "
           "host has "
           "returned some"},
          {"allot_extend_time_limits", &settings.extend_time_limits,
           "raise the [time limit](../explanation/estimates.md#time-limits) of tasks whose speed "
           "may be "
           "overrated"},
          {"allot_throttle_failures", &settings.throttle_failures,
           "[slow](../explanation/estimates.md#failures) a host that returns only errors or "
           "invalid results"},
          {"allot_new_account_tasks", &settings.new_account_tasks,
           "the most that all the hosts of a [new account](../how-to/volunteers.md#limits) may "
           "hold; 0 is no limit"},
          {"allot_wrong_passwords", &settings.account_limits.wrong_passwords,
           "the [wrong passwords](../how-to/volunteers.md#limits) that an address may send in an "
           "hour; 0 is no limit"},
          {"allot_new_accounts", &settings.account_limits.new_accounts,
           "the accounts that an address may make in an hour; 0 is no limit"},
          {"allot_new_hosts", &settings.account_limits.new_hosts,
           "the hosts that an account, or an address, may add in a day; 0 is no limit"},
          {"allot_failed_tasks", &settings.account_limits.failed_tasks,
           "the tasks that an account may fail in a day; 0 is no limit"},
          {"allot_purge_days", Scaled{&settings.purge_after, one_day.count()},
           "with `allot_life_cycle`, the days after which an ended job is "
           "[purged](../how-to/housekeeping.md); 0 is never, and is the default if `config.xml` "
           "has a daemon or task `db_purge`"},
          {"allot_count_queue", &settings.count_queue,
           "the [deadline check](../explanation/scheduling.md#deadlines) counts held tasks, the "
           "resource "
           "share, the client's margin and the spread of run times"},
          {"allot_watch_weak_cards", &settings.watch_weak_cards,
           "look for a [weak card](plan-classes.md#unequal-cards) on hosts with several"},
      }};
}

Topic needless(Options& /*options*/) {
  constexpr std::string_view no_cache = "there is no shared-memory array, and every job is visible";
  constexpr std::string_view replica =
      "the scheduler must read its own writes, so it never uses a replica";
  return {
      "Accepted, and not needed",
      {
          {"shmem_key", Unused{}, no_cache},
          {"shmem_work_items", Unused{}, no_cache},
          {"feeder_query_size", Unused{}, no_cache},
          {"hr_allocate_slots", Unused{}, no_cache},
          {"nowork_skip", Unused{},
           "a contact is recorded, and answered in full, even when there is no work"},
          {"sched_lockfile_dir", Unused{},
           "a host's requests take turns on its row in the database"},
          {"project_dir", Unused{}, "the project's folder is the one that holds `config.xml`"},
          {"job_size_matching", Unused{}, "the stock scheduler does not act on it either"},
          {"reliable_max_error_rate", Unused{}, "the stock scheduler does not act on it either"},
          {"replica_db_host", Unused{}, replica},
          {"replica_db_name", Unused{}, replica},
          {"replica_db_user", Unused{}, replica},
          {"replica_db_passwd", Unused{}, replica},
          {"enable_vda", Unused{},
           "volunteer data archival is not supported; turning it on is logged as a fault"},
          {"vda_host_timeout", Unused{}, "read only by the archival daemon"},
      }};
}

}  // namespace

Topics scheduling_topics(Options& options) {
  return {admission(options),      amounts(options),      job_choice(options), locality(options),
          version_choice(options), conversation(options), additions(options),  needless(options)};
}

}  // namespace allot::config
