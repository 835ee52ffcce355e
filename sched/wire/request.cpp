#include "wire/request.h"

#include <array>
#include <map>

#include <fmt/format.h>

#include "model/plan.h"
#include "wire/fields.h"
#include "wire/gpus.h"
#include "wire/host.h"
#include "wire/preferences.h"
#include "wrapping/failure.h"

namespace allot::wire {
namespace {

constexpr std::size_t blob_bytes = 65535;

// The elements that a client fills without escaping, or with another program's text.
constexpr auto free_text = std::to_array<std::string_view>({"name",
                                                            "stderr_out",
                                                            "global_preferences",
                                                            "msg_from_host",
                                                            "code_sign_key",
                                                            "domain_name",
                                                            "model",
                                                            "type",
                                                            "vendor",
                                                            "platform_vendor",
                                                            "extensions",
                                                            "opencl_platform_version",
                                                            "opencl_device_version",
                                                            "opencl_driver_version",
                                                            "cmdline",
                                                            "client_brand",
                                                            "error_msg",
                                                            "upload_url",
                                                            "download_url",
                                                            "url",
                                                            "client_opaque",
                                                            "time_stats_log",
                                                            "job_log",
                                                            "daily_xfer_history"});

// The start says what went wrong and the end how it ended, so the middle goes.
std::string fit_in_blob(std::string_view text) {
  if (text.size() <= blob_bytes) return std::string(text);
  constexpr std::string_view gap = "\n[... cut by the server ...]\n";
  constexpr std::size_t half = (blob_bytes - gap.size()) / 2;
  return fmt::format("{}{}{}", text.substr(0, half), gap, text.substr(text.size() - half));
}

// Stock validators read these with the client's parser, so they get only whole, flat elements.
std::string read_output_files(const xml::Element& result) {
  std::string all;
  for (const xml::Element& file : result.children("file_info")) {
    std::string one = "<file_info>\n";
    for (const xml::Element& field : file.children()) {
      if (one.size() > blob_bytes) break;
      const std::string text = xml::escape(head(field.text(), blob_bytes));
      one += text.empty() ? fmt::format("    <{}/>\n", field.name())
                          : fmt::format("    <{0}>{1}</{0}>\n", field.name(), text);
    }
    one += "</file_info>\n";
    if (all.size() + one.size() <= blob_bytes) all += one;
  }
  return all;
}

Report read_report(const xml::Element& result) {
  const xml::Element version =
      result["app_version_num"] ? result["app_version_num"] : result["version_num"];
  // Windows exit codes are unsigned, and the column is not.
  const double status = std::clamp(result["exit_status"].number().value_or(0), -0x1p31, 0x1p32 - 1);
  const auto failure = wrapping::failure_in(wrapping::task_part_of(result["stderr_out"].raw()));
  return {.name = name_in(result),
          .client_state = integer(result["state"]),
          .exit_status = static_cast<int>(static_cast<std::int64_t>(status)),
          .version_number = integer(version),
          .cpu_time = Seconds{amount(result["final_cpu_time"])},
          .elapsed = Seconds{amount(result["final_elapsed_time"])},
          .peak_memory = {amount(result["final_peak_working_set_size"])},
          .peak_swap = {amount(result["final_peak_swap_size"])},
          .peak_disk = {amount(result["final_peak_disk_usage"])},
          .stderr_text = fit_in_blob(trim(result["stderr_out"].raw())),
          .output_files = read_output_files(result),
          .program_status = failure ? failure->status : 0,
          .has_cpus_of_its_job = result["plan_class"].text().ends_with(cpus_class_ending)};
}

Trickle read_trickle(std::string_view body) {
  limits::trickle_bytes.check(body.size());
  constexpr std::string_view open = "<variety>";
  constexpr std::string_view close = "</variety>";
  const auto start = body.find(open);
  const auto end = body.find(close, start);
  if (end == std::string_view::npos) return {.body = std::string(body)};
  const std::string_view variety = body.substr(start + open.size(), end - start - open.size());
  std::string_view rest = body.substr(end + close.size());
  if (rest.starts_with('\n')) rest.remove_prefix(1);
  return {std::string(head(trim(variety), 254)), fmt::format("{}{}", body.substr(0, start), rest)};
}

DeclaredVersion read_version(const xml::Element& element, const Host& host) {
  const auto positive = [](const xml::Element& value, double otherwise) {
    const double number = amount(value, 0, 65536);
    return number >= 1e-4 ? number : otherwise;
  };
  const double speed = amount(element["flops"]);
  DeclaredVersion version{.app = line(element["app_name"]),
                          .platform = line(element["platform"]),
                          .plan_class = line(element["plan_class"]),
                          .number = integer(element["version_num"]),
                          .cpus = {positive(element["avg_ncpus"], 1)},
                          .speed = {speed >= 1e3 && speed <= 1e18 ? speed : 0}};
  if (const xml::Element coproc = element["coproc"]) {
    version.resource = resource_named(coproc["type"].text(), host);
    version.gpus = {positive(coproc["count"], 1)};
  }
  return version;
}

std::vector<ListedTask> read_tasks(const xml::Element& list, std::size_t versions) {
  std::vector<ListedTask> tasks;
  for (const xml::Element& element : limits::listed_tasks.of(list, "other_result")) {
    ListedTask task{.name = name_in(element), .plan_class = line(element["plan_class"])};
    const double index = amount(element["app_version"], -1);
    if (index >= 0 && index < static_cast<double>(versions)) {
      task.version = static_cast<std::size_t>(index);
    }
    tasks.push_back(std::move(task));
  }
  return tasks;
}

QueuedTask read_queued(const xml::Element& element, const Host& host) {
  const xml::Element remaining =
      element["time_remaining"] ? element["time_remaining"] : element["cpu_time_remaining"];
  QueuedTask task{.instances = {amount(element["avg_ncpus"], 1, 65536)},
                  .remaining = Seconds{amount(remaining, 0, 1e9)},
                  .deadline = later({}, Seconds{amount(element["report_deadline"], 0, 1e11)}),
                  .name = name_in(element)};
  static constexpr std::array<std::pair<const char*, std::string_view>, 3> cards{
      {{"ncudas", "NVIDIA"}, {"natis", "ATI"}, {"nintel_gpus", "intel_gpu"}}};
  for (const auto& [name, type] : cards) {
    const double count = amount(element[name], 0, 64);
    if (const auto resource = resource_named(type, host); resource && count > 0) {
      task.resource = *resource;
      task.instances = {count};
    }
  }
  return task;
}

void read_demands(const xml::Element& root, Request& request) {
  request.demands = {
      demand(root["cpu_req_secs"], root["cpu_req_instances"], root["estimated_delay"])};
  read_gpus(root["coprocs"] ? root["coprocs"] : root["host_info"]["coprocs"], request);

  const auto asks_seconds = [](const Demand& wanted) { return wanted.seconds.value > 0; };
  if (std::ranges::none_of(request.demands, asks_seconds)) {
    request.demands[cpu_resource].seconds = demand(root["work_req_seconds"], {}, {}).seconds;
  }
  request.refuses_work = root["dont_send_work"].flag();
  if (request.refuses_work) std::ranges::fill(request.demands, Demand{});
}

void read_client(const xml::Element& root, Request& request) {
  request.authenticator = line(root["authenticator"]);
  request.host_id = HostId{integer(root["hostid"])};
  request.sequence = integer(root["rpc_seqno"]);
  request.client_version = client_version(integer(root["core_client_major_version"], 0, 9999),
                                          integer(root["core_client_minor_version"], 0, 99),
                                          integer(root["core_client_release"], 0, 99));
  request.platforms = {line(root["platform_name"])};
  for (const xml::Element& platform : limits::platforms.of(root, "alt_platform")) {
    if (!request.anonymous()) request.platforms.push_back(line(platform["name"]));
  }
  request.understands_plan_classes = root["client_cap_plan_class"].flag();
  request.multiple_clients = root["allow_multiple_clients"].flag();
  request.refuses_docker = root["dont_use_docker"].flag();
  request.refuses_wsl = root["dont_use_wsl"].flag();
  request.code_sign_key = verbatim(root["code_sign_key"]);
  request.cross_project_id = line(root["cross_project_id"]);
  request.brand = head(trim(root["client_brand"].raw()), 64);

  const double dcf = amount(root["duration_correction_factor"]);
  request.dcf = dcf > 0 ? std::clamp(dcf, 0.01, 100.0) : 1;
  request.resource_share = amount(root["resource_share_fraction"], 1, 1);
}

PreferencesDocument read_preferences(const xml::Element& element) {
  if (!element || element.raw().size() > blob_bytes - 64) return {};
  return preferences_document(
      fmt::format("<global_preferences>{}</global_preferences>\n", element.raw()));
}

std::set<int> read_keywords(const xml::Element& keywords, const char* answer) {
  std::set<int> ids;
  for (const xml::Element& id : limits::keywords.of(keywords, answer)) ids.insert(integer(id));
  return ids;
}

}  // namespace

Request read_request(std::string_view body) {
  check_size(body.size());
  const xml::Document document(body, {.opaque = free_text, .check_count = [](std::size_t count) {
                                        limits::tags.check(count);
                                      }});
  if (const auto& error = document.error()) {
    throw BadRequest(fmt::format("line {}: {}", error->line, error->what));
  }
  const xml::Element root = document.top()["scheduler_request"];
  if (!root) throw BadRequest("it has no scheduler_request element");

  Request request{.host = read_host(root), .describes_host = bool(root["host_info"])};
  read_client(root, request);
  read_demands(root, request);
  request.working_preferences =
      read_preferences(root["working_global_preferences"]["global_preferences"]);
  request.preferences = read_preferences(root["global_preferences"]);
  request.preferences_owner = line(root["global_prefs_source_email_hash"]);

  for (const xml::Element& result : limits::reports.of(root, "result")) {
    request.reports.push_back(read_report(result));
  }
  for (const xml::Element& message : limits::trickles.of(root, "msg_from_host")) {
    request.trickles.push_back(read_trickle(message.raw()));
  }
  std::map<std::string, std::size_t> versions_by_app;
  for (const xml::Element& version : limits::versions.of(root["app_versions"], "app_version")) {
    request.versions.push_back(read_version(version, request.host));
    if (request.anonymous())
      limits::rival_versions.check(++versions_by_app[request.versions.back().app]);
  }
  request.has_workload = static_cast<bool>(root["in_progress_results"]);
  for (const xml::Element& task :
       limits::queued_tasks.of(root["in_progress_results"], "ip_result")) {
    request.workload.push_back(read_queued(task, request.host));
  }
  for (const xml::Element& file : limits::files.of(root, "file_info")) {
    if (std::string name = name_in(file); !name.empty() && name.size() < 256)
      request.files.push_back(std::move(name));
  }
  request.keywords = {read_keywords(root["user_keywords"], "yes"),
                      read_keywords(root["user_keywords"], "no")};
  if (const xml::Element log = root["time_stats_log"])
    request.time_stats_log = head(log.raw(), 1U << 20U);
  if (const xml::Element list = root["other_results"]) {
    request.tasks = read_tasks(list, request.versions.size());
  }
  return request;
}

}  // namespace allot::wire
