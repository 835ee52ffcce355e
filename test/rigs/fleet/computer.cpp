#include "fleet/computer.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/digest.h"

namespace allot::fleet {
namespace {

template <class T>
std::string field(std::string_view name, const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return fmt::format("    <{0}>{1:f}</{0}>\n", name, value);
  } else {
    return fmt::format("    <{0}>{1}</{0}>\n", name, value);
  }
}

std::string block(std::string_view name, std::string_view content) {
  return fmt::format("<{0}>\n{1}</{0}>\n", name, content);
}

std::string zeros(std::initializer_list<std::string_view> names) {
  std::string xml;
  for (const std::string_view name : names) xml += field(name, 0.0);
  return xml;
}

std::string preferences(const Computer& computer) {
  static const std::string unused = zeros({"mod_time",
                                           "battery_charge_min_pct",
                                           "battery_max_temperature",
                                           "run_on_batteries",
                                           "run_if_user_active",
                                           "run_gpu_if_user_active",
                                           "suspend_if_no_recent_input",
                                           "suspend_cpu_usage",
                                           "start_hour",
                                           "end_hour",
                                           "net_start_hour",
                                           "net_end_hour",
                                           "leave_apps_in_memory",
                                           "confirm_before_connecting",
                                           "hangup_if_dialed",
                                           "dont_verify_images",
                                           "work_buf_additional_days",
                                           "max_ncpus_pct",
                                           "cpu_scheduling_period_minutes",
                                           "disk_interval",
                                           "disk_max_used_gb",
                                           "vm_max_used_pct",
                                           "idle_time_to_run",
                                           "max_bytes_sec_up",
                                           "max_bytes_sec_down",
                                           "cpu_usage_limit",
                                           "daily_xfer_limit_mb",
                                           "daily_xfer_period_days",
                                           "network_wifi_only"});
  return block(
      "working_global_preferences",
      block("global_preferences",
            unused + field("work_buf_min_days", computer.buffer_days) +
                field("disk_max_used_pct", 90.0) + field("disk_min_free_gb", 0.1) +
                field("ram_max_used_busy_pct", 50.0) + field("ram_max_used_idle_pct", 90.0)));
}

std::string statistics(const Computer& computer) {
  static const std::string totals =
      zeros({"client_start_time", "total_start_time", "total_duration", "total_active_duration",
             "total_gpu_active_duration", "now", "previous_uptime", "session_active_duration",
             "session_gpu_active_duration"});
  static const std::string network =
      block("net_stats", field("bwup", 1e6) + field("bwdown", 1e7) +
                             zeros({"avg_up", "avg_time_up", "avg_down", "avg_time_down"}));
  return block("time_stats", field("on_frac", computer.on_frac) + field("connected_frac", -1.0) +
                                 field("cpu_and_network_available_frac", computer.active_frac) +
                                 field("active_frac", computer.active_frac) +
                                 field("gpu_active_frac", computer.active_frac) + totals) +
         network;
}

std::string hardware(const Computer& computer) {
  return block("host_info",
               field("timezone", 0) + field("domain_name", computer.name) +
                   field("ip_addr", "192.0.2.1") + field("host_cpid", md5_hex(computer.name)) +
                   field("p_ncpus", computer.cpus) + field("p_vendor", computer.vendor) +
                   field("p_model", computer.model) + field("p_features", computer.features) +
                   field("p_fpops", computer.speed) + field("p_iops", 1e10) +
                   field("p_membw", 1e9) + field("m_nbytes", computer.memory) +
                   field("m_cache", 1e6) + field("m_swap", 1e9) + field("d_total", 1e12) +
                   field("d_free", computer.disk_free) + field("os_name", computer.os_name) +
                   field("os_version", computer.os_version) + computer.host_xml) +
         block("disk_usage",
               field("d_boinc_used_total", 1e6) + field("d_boinc_used_project", 1e5)) +
         (computer.gpus_xml.empty() ? "" : block("coprocs", computer.gpus_xml));
}

std::string report(const FinishedTask& task) {
  const bool success = task.exit_status == 0;
  const std::vector<ReportedFile> made_up{{task.name + "_r1_0", 20'000, md5_hex(task.name)}};
  std::string outputs;
  for (const ReportedFile& file : task.files.empty() ? made_up : task.files) {
    outputs += block("file_info", field("name", file.name) +
                                      field("nbytes", static_cast<double>(file.size)) +
                                      field("max_nbytes", 5e6) + field("md5_cksum", file.md5));
  }
  return block(
      "result",
      field("name", task.name) + field("final_cpu_time", task.elapsed) +
          field("final_elapsed_time", task.elapsed) + field("exit_status", task.exit_status) +
          field("state", success ? 5 : 3) + field("final_peak_working_set_size", 1'000'000) +
          field("final_peak_swap_size", 2'000'000) + field("final_peak_disk_usage", 8000) +
          field("app_version_num", 100) +
          block("stderr_out", fmt::format("<![CDATA[\n<stderr_txt>\n{}\n</stderr_txt>\n]]>\n",
                                          task.stderr_text)) +
          (success ? outputs : ""));
}

std::string progress_of(const Computer& computer) {
  std::string xml;
  for (const auto& [name, task] : computer.workload) {
    xml += block("ip_result", field("name", name) + field("report_deadline", task.deadline) +
                                  field("time_remaining", task.remaining) +
                                  field("avg_ncpus", task.cpus));
  }
  return block("in_progress_results", xml);
}

}  // namespace

std::string Computer::request() const {
  std::string xml =
      field("authenticator", key) + field("hostid", id) + field("rpc_seqno", sequence) +
      field("core_client_major_version", client[0]) +
      field("core_client_minor_version", client[1]) + field("core_client_release", client[2]) +
      field("resource_share_fraction", resource_share) + field("duration_correction_factor", dcf) +
      field("work_req_seconds", seconds) + field("cpu_req_secs", seconds) +
      field("cpu_req_instances", instances) + field("estimated_delay", busy) +
      field("client_cap_plan_class", 1) + field("platform_name", platforms.at(0));
  for (std::size_t i = 1; i < platforms.size(); ++i) {
    xml += block("alt_platform", field("name", platforms[i]));
  }
  if (!code_sign_key.empty()) xml += block("code_sign_key", code_sign_key + '\n');
  xml += preferences(*this) + statistics(*this) + hardware(*this) + extra_xml;
  for (const FinishedTask& task : finished) xml += report(task);
  if (obedient && asked_for_workload) xml += progress_of(*this);

  std::string listed;
  for (const std::string& task : tasks) listed += block("other_result", field("name", task));
  return block("scheduler_request",
               xml + block("app_versions", versions_xml) + block("other_results", listed));
}

void Computer::accept(const Reply& reply) {
  ++sequence;
  if (const auto given = reply["hostid"].number()) {
    id = static_cast<std::int64_t>(*given);
    sequence = 0;
  }
  if (reply["code_sign_key"]) code_sign_key = reply["code_sign_key"].text();
  asked_for_workload = asked_for_workload || reply["send_full_workload"];
  for (const xml::Element& result : reply.all("result")) {
    const std::string task = result["name"].text();
    if (result["wu_name"]) tasks.push_back(task);
    if (obedient && (result["wu_name"] || workload.contains(task)))
      workload[task].deadline = result["report_deadline"].number().value_or(0);
  }
  std::vector<std::string> acknowledged = reply.acknowledged();
  std::ranges::sort(acknowledged);
  std::erase_if(finished, [&](const FinishedTask& task) {
    return std::ranges::binary_search(acknowledged, task.name);
  });
}

void Computer::finish_all(int exit_status, double elapsed) {
  for (std::string& task : tasks) finished.push_back({std::move(task), exit_status, elapsed});
  tasks.clear();
  workload.clear();
}

}  // namespace allot::fleet
