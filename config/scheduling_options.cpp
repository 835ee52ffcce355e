#include "config/option_table.h"

namespace allot::config {

Topics scheduling_topics(Options& options) {
  Settings& settings = options.scheduling;
  return {{"Scheduling",
           {
               {"maintenance_delay", Scaled{&options.maintenance_delay}},
               {"next_rpc_delay", Scaled{&options.next_rpc_delay}},
               {"min_sendwork_interval", Scaled{&settings.min_sendwork_interval}},
               {"min_core_client_version", ClientVersion{&settings.min_client_version}},
               {"dont_send_jobs", &settings.dont_send_jobs},

               {"max_wus_to_send", &settings.tasks_per_reply},
               {"max_ncpus", &settings.max_cpus},
               {"gpu_multiplier", &settings.gpu_multiplier},
               {"daily_result_quota", &settings.daily_quota},
               {"max_wus_in_progress", PerProcessor{&settings.in_progress.cpu}},
               {"max_wus_in_progress_gpu", PerProcessor{&settings.in_progress.gpu}},
               {"default_disk_min_free_gb", Scaled{&settings.disk_min_free, gigabyte.value}},
               {"ignore_delay_bound", &settings.ignore_deadlines},
               {"workload_sim", &settings.count_all_projects},
               {"report_grace_period", Scaled{&settings.grace_period}},
               {"grace_period_hours", Scaled{&settings.grace_period, 3600}},
               {"one_result_per_user_per_wu", &settings.one_copy_per_user},
               {"one_result_per_host_per_wu", &settings.one_copy_per_host},
               {"resend_lost_results", &settings.resend_lost},

               {"version_select_random_factor", &settings.random_factor},
               {"prefer_primary_platform", &settings.prefer_primary_platform},
               {"estimate_flops_from_hav_pfc", &settings.speed_from_peak_statistics},
               {"rte_no_stats", &settings.ignore_statistics},

               {"allot_rte_no_stats_app", &settings.apps_without_statistics},

               {"allot_learn_run_times", &settings.learn},
               {"allot_explore_versions", &settings.explore},
               {"allot_limit_risk", &settings.limit_risk},
               {"allot_extend_time_limits", &settings.extend_time_limits},
               {"allot_throttle_failures", &settings.throttle_failures},
               {"allot_count_queue", &settings.count_queue},
               {"allot_watch_weak_cards", &settings.watch_weak_cards},

           }}};
}

}  // namespace allot::config
