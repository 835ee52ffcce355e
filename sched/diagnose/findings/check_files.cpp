#include <algorithm>
#include <array>
#include <map>
#include <system_error>
#include <variant>

#include <fmt/format.h>
#include <unistd.h>

#include "base/spelling.h"
#include "base/text.h"
#include "base/xml.h"
#include "config/option_table.h"
#include "diagnose/findings/checks.h"
#include "project/files/keys.h"

namespace allot::diagnose {
namespace {

// What the stock web pages, daemons and scripts read from the same file.
constexpr std::string_view options_of_other_programs =
    "account_manager akismet_key app_dir default_disk_max_used_gb default_disk_max_used_pct "
    "disable_team_creation disable_web_account_creation dont_suppress_pending "
    "enable_delete_account enable_login_mustagree_termsofuse enable_privacy_by_default host "
    "hosts_per_page httpd_user log_dir moderators_allowed_to_ban moderators_vote_to_ban "
    "no_computing no_forum_rating no_web_account_creation profile_min_credit profile_screening "
    "project_id recaptcha_private_key recaptcha_public_key remote_submission_log remote_submit_log "
    "remote_submit_request_log rpc_key sandbox_dir scheduler_disk_space_check_hardcoded "
    "show_results stripchart_cgi_url team_forums_members_only teams_per_page user_country user_url "
    "users_per_page";

constexpr auto free_text_options =
    std::to_array<std::string_view>({"db_passwd", "replica_db_passwd", "daemons", "tasks"});

// config.xml, for where things stand in it.
class ConfigFile {
 public:
  ConfigFile(const config::Project& project, Findings& findings)
      : document_(project.config, {.opaque = free_text_options, .fold_case = true}),
        findings_(findings) {}

  [[nodiscard]] xml::Element root() const { return document_.top()["boinc"]; }
  [[nodiscard]] xml::Element config() const { return root()["config"]; }

  // The last of a repeated option counts.
  [[nodiscard]] xml::Element option(const char* name) const {
    const auto all = config().children(name);
    return all.empty() ? xml::Element{} : all.back();
  }

  void report(const xml::Element& element, Severity severity, std::string message) const {
    findings_.push_back({Kind::config_fault, "config.xml", element ? element.line() : 0,
                         std::move(message), severity});
  }

 private:
  xml::Document document_;
  Findings& findings_;
};

void check_spelling(const ConfigFile& file) {
  const std::vector<std::string_view> ours = config::option_names();
  std::vector<std::string_view> known = ours;
  std::ranges::copy(split(options_of_other_programs, " "), std::back_inserter(known));
  for (const xml::Element& element : file.config().children()) {
    const std::string_view name = element.name();
    // The second has a fault of its own.
    if (std::ranges::count(known, name) > 0 || name == "max_jobs_in_progress") continue;
    const std::string hint = suggestion(name, known);
    const bool slip = !hint.empty() || name.starts_with("allot_");
    file.report(
        element, slip ? Severity::error : Severity::warning,
        fmt::format("unknown option {}{}", name, slip ? hint : "; the scheduler ignores it"));
  }
  for (const xml::Element& element : file.root().children()) {
    if (std::ranges::count(ours, element.name()) == 0) continue;
    file.report(element, Severity::error,
                fmt::format("{} is outside <config>, and has no effect", element.name()));
  }
}

void check_values(const ConfigFile& file) {
  config::Options defaults;
  for (const config::Topic& topic : config::option_topics(defaults)) {
    for (const auto& [name, target, meaning] : topic.options) {
      const auto given = file.config().children(std::string(name).c_str());
      const bool repeats = std::holds_alternative<config::Names*>(target) ||
                           std::holds_alternative<config::Ids*>(target) ||
                           std::holds_alternative<config::Patterns*>(target);
      if (given.empty() || repeats) continue;
      const std::string value = given.back().text();
      if (given.front().text() != value) {
        file.report(
            given.back(), Severity::warning,
            fmt::format("{} overrides its other value on line {}", name, given.front().line()));
      }
      if (std::holds_alternative<int*>(target) && value.starts_with('0') && to_number(value) > 7.0)
        file.report(given.back(), Severity::warning,
                    fmt::format("{} starts with 0, so it is read as octal", name));
    }
  }
}

struct Conflict {
  const char* option;
  bool holds;
  std::string_view message;
  Severity severity = Severity::warning;
};

std::vector<Conflict> scheduling_conflicts(const ConfigFile& file, const config::Options& options) {
  const Settings& rules = options.scheduling;
  const bool reliable = rules.reliability.priority > 0;
  const int announced = options.announced_client_version;
  return {
      {"dont_send_jobs", rules.dont_send_jobs, "is on, so no host gets work", Severity::error},
      {"grace_period_hours", bool(file.option("report_grace_period")),
       "and report_grace_period are one setting; the later one counts"},
      {"next_rpc_delay",
       options.next_rpc_delay > Seconds{} && options.next_rpc_delay < rules.min_sendwork_interval,
       "is below min_sendwork_interval, which keeps clients from calling that often"},
      {"workload_sim", rules.count_all_projects && rules.ignore_deadlines,
       "has no effect with ignore_delay_bound"},
      {"distinct_beta_apps", rules.distinct_beta_apps && !rules.in_passes,
       "has no effect without sched_old"},
      {"batch_accel", rules.batch_acceleration && rules.size_classes,
       "with size_classes is refused by the stock programs"},
      {"locality_scheduling", rules.locality.always && rules.locality.probability > 0,
       "is overridden by locality_scheduler_fraction"},
      {"reliable_max_avg_turnaround", !reliable && rules.reliability.longest_turnaround > Seconds{},
       "has no effect without reliable_on_priority"},
      {"reliable_reduced_delay_bound", !reliable && rules.reliability.deadline_scale > 0,
       "has no effect without reliable_on_priority"},
      {"min_core_client_version_announced", announced > 0 && options.upgrade_deadline == 0,
       "has no effect without min_core_client_upgrade_deadline"},
      {"min_core_client_version_announced", announced > 0 && announced <= rules.min_client_version,
       "is not above min_core_client_version, so it announces nothing"},
      {"allot_explore_versions", rules.explore && (rules.random_factor == 0 || !rules.learn),
       "needs allot_learn_run_times and a version_select_random_factor above 0"},
      {"max_download_urls_per_file", options.most_mirrors > 0 && options.mirrored_url.empty(),
       "has no effect without replace_download_url_by_timezone"}};
}

bool runs_transitioner(const xml::Element& daemons) {
  const xml::Document list(daemons.raw(), {.fold_case = true});
  return std::ranges::any_of(list.top().children("daemon"), [](const xml::Element& daemon) {
    return contains(daemon["cmd"].text(), "transitioner") && !daemon["disabled"].flag();
  });
}

void check_conflicts(const ConfigFile& file, const config::Options& options) {
  std::vector<Conflict> conflicts = scheduling_conflicts(file, options);
  const TaskLimit& cpu_limit = options.scheduling.in_progress.cpu;
  const TaskLimit& gpu_limit = options.scheduling.in_progress.gpu;
  const auto is_overridden = [&](const char* name, const TaskLimit& limit) {
    const double given = file.option(name).number().value_or(0);
    return given > 0 && (given != limit.tasks || !limit.per_processor) &&
           !file.option(name).text().starts_with('0');
  };
  conflicts.insert(
      conflicts.end(),
      {{"max_wus_in_progress", is_overridden("max_wus_in_progress", cpu_limit),
        "is overridden by the project's cpu_limit in config_aux.xml"},
       {"max_wus_in_progress_gpu", is_overridden("max_wus_in_progress_gpu", gpu_limit),
        "is overridden by the project's gpu_limit in config_aux.xml"},
       {"dont_generate_upload_certificates",
        options.unsigned_outputs && !options.ignore_upload_certificates,
        "without ignore_upload_certificates makes every upload fail", Severity::error},
       {"allot_life_cycle", options.life_cycle && runs_transitioner(file.root()["daemons"]),
        "must not be on while the stock transitioner is among the daemons", Severity::error},
       {"allot_owner_log_url", !options.owner_log_url.empty() && !options.record_decisions,
        "has no effect while allot_record_decisions is off"},
       {"allot_owner_log_url",
        !options.owner_log_url.empty() && !options.owner_log_url.starts_with("http"),
        "must be the scheduler's URL", Severity::error}});
  for (const auto& [name, holds, message, severity] : conflicts) {
    if (const xml::Element element = file.option(name); element && holds)
      file.report(element, severity, fmt::format("{} {}", name, message));
  }
}

void check_key_pair(const config::Project& project, const std::string& purpose, bool needs_private,
                    Findings& findings) {
  const fs::path public_key = project.key_file(purpose + "_public");
  const fs::path private_key = project.key_file(purpose + "_private");
  const auto report = [&](const fs::path& key, std::string message) {
    const std::string within = key.lexically_proximate(project.directory).string();
    findings.push_back(
        {Kind::key_fault, within.starts_with("..") ? key.string() : within, 0, std::move(message)});
  };
  if (needs_private && !fs::exists(private_key)) report(private_key, "the key is missing");
  if (!fs::exists(public_key)) {
    report(public_key, "the key is missing");
    return;
  }
  try {
    // A private key may rightly be kept elsewhere, or from this account.
    const bool has_private = access(private_key.c_str(), R_OK) == 0;
    const std::string signature = has_private ? project::PrivateKey(private_key).sign("probe") : "";
    if (!project::is_signed("probe", signature, read_file(public_key)) && has_private)
      report(public_key, fmt::format("the key does not match {}_private", purpose));
  } catch (const std::runtime_error& error) {
    report(public_key, fmt::format("the key pair is unusable: {}", error.what()));
  }
}

}  // namespace

void check_options(const config::Project& project, Findings& findings) {
  const ConfigFile file(project, findings);
  check_spelling(file);
  check_values(file);
  check_conflicts(file, project.options);
}

void check_keys(const config::Project& project, Findings& findings) {
  check_key_pair(project, "code_sign", false, findings);
  const config::Options& options = project.options;
  // A project that takes no uploads has no upload_url and no life cycle.
  if (!options.ignore_upload_certificates && (options.life_cycle || !options.upload_url.empty()))
    check_key_pair(project, "upload", !options.unsigned_outputs, findings);
}

void check_app_names(const Scene& scene, Findings& findings) {
  const config::Project& project = scene.project;
  const Catalog& catalog = scene.catalog;
  std::vector<std::string_view> apps;
  apps.reserve(catalog.apps.size());
  for (const auto& [id, app] : catalog.apps) apps.push_back(app.name);
  const auto check_name = [&](const char* file, const xml::Element& element) {
    const std::string name = element.text();
    if (name.empty() || catalog.app_named(name) != nullptr) return;
    findings.push_back({Kind::config_fault, file, element.line(),
                        fmt::format("there is no current app {}{}", name, suggestion(name, apps))});
  };
  const ConfigFile main(project, findings);
  for (const xml::Element& element : main.config().children("allot_rte_no_stats_app"))
    check_name("config.xml", element);

  const fs::path path = project.directory / "config_aux.xml";
  const std::string text = fs::exists(path) ? read_file(path) : "";
  const xml::Document aux(text, {.fold_case = true});
  for (const xml::Element& limits : aux.top()["config"].children("max_jobs_in_progress")) {
    for (const xml::Element& app : limits.children("app"))
      check_name("config_aux.xml", app["app_name"]);
  }
}

}  // namespace allot::diagnose
