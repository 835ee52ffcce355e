#include "config/options.h"

#include <algorithm>
#include <array>
#include <map>
#include <variant>

#include <fmt/format.h>

#include "base/address.h"
#include "base/text.h"
#include "config/feeder.h"
#include "config/option_table.h"

namespace allot::config {
namespace {

std::map<std::string_view, Target> option_table(Options& options) {
  std::map<std::string_view, Target> table;
  for (const Topic& topic : option_topics(options)) {
    for (const Option& option : topic.options) table.emplace(option.name, option.target);
  }
  return table;
}

// A password can hold anything, and so can the commands that belong to the start script.
constexpr auto opaque =
    std::to_array<std::string_view>({"db_passwd", "replica_db_passwd", "daemons", "tasks"});

struct Assign {
  SourceFile& file;
  const xml::Element& element;

  void operator()(bool* target) const { *target = file.boolean(element).value_or(*target); }
  void operator()(int* target) const { *target = file.count(element).value_or(*target); }
  void operator()(double* target) const { *target = file.amount(element).value_or(*target); }
  void operator()(std::string* target) const { *target = element.text(); }
  void operator()(const Unused& /*unused*/) const {}
  void operator()(Ids* target) const {
    if (const auto value = file.count(element)) target->insert(*value);
  }
  void operator()(Patterns* target) const {
    if (element.text().empty()) {  // It would match everything.
      file.fault(element, fmt::format("<{}> must be a regular expression", element.name()));
      return;
    }
    try {
      target->emplace_back(element.text());
    } catch (const std::invalid_argument& error) {
      file.fault(element, fmt::format("<{}> is a {}", element.name(), error.what()));
    }
  }
  void operator()(Names* target) const { target->insert(element.text()); }
  void operator()(const Scaled& scaled) const {
    const auto value = file.amount(element);
    if (!value) return;
    std::visit([&]<class Unit>(Unit* target) { *target = Unit{*value * scaled.unit}; },
               scaled.target);
  }
  void operator()(const ClientVersion& version) const {
    if (const auto value = file.count(element)) *version.target = full_client_version(*value);
  }
  void operator()(const PerProcessor& limit) const {
    if (const auto value = file.count(element)) *limit.target = {*value, true};
  }
};

template <class Place>
void copy_value(const Place& to, const Place& from) {
  if constexpr (std::is_pointer_v<Place>) {
    *to = *from;
  } else if constexpr (std::is_same_v<Place, Scaled>) {
    std::visit([&]<class Unit>(Unit* target) { *target = *std::get<Unit*>(from.target); },
               to.target);
  } else if constexpr (!std::is_same_v<Place, Unused>) {
    *to.target = *from.target;
  }
}

// Both are targets of one option.
void restore(const Target& to, const Target& from) {
  std::visit([&]<class Place>(const Place& place) { copy_value(place, std::get<Place>(from)); },
             to);
}

// For the few options that not every value of their type suits.
void check_range(const xml::Element& element, const Options& options, SourceFile& file) {
  const std::string_view name = element.name();
  const Settings& settings = options.scheduling;
  if (name == "homogeneous_redundancy" &&
      (settings.homogeneous_redundancy > 2 || element.text().empty())) {
    file.fault(element, "<homogeneous_redundancy> must be 0, 1 (fine) or 2 (coarse)");
  } else if (name == "locality_scheduler_fraction" && settings.locality.probability > 1) {
    file.fault(element, "<locality_scheduler_fraction> must be from 0 to 1");
  } else if (name == "allot_db_timeout" &&
             (options.database_timeout < Seconds{1} || options.database_timeout > Seconds{3600})) {
    file.fault(element, "<allot_db_timeout> must be from 1 to 3600");
  } else if (name == "allot_trusted_proxy" && !AddressRange::read(element.text())) {
    file.fault(element, "<allot_trusted_proxy> must be one IP address, or a range like 10.0.0.0/8");
  } else if (name == "enable_vda" && file.boolean(element).value_or(false)) {
    file.fault(element, "<enable_vda> is not supported and has no effect");
  }
}

// A slip here would silently remove a limit.
void expect_only(SourceFile& file, const xml::Element& parent,
                 std::initializer_list<std::string_view> names) {
  for (const xml::Element& child : parent.children()) {
    if (std::ranges::count(names, child.name()) > 0) continue;
    file.fault(child, fmt::format("<{}> has no meaning inside <{}>", child.name(), parent.name()));
  }
}

void read_limit(SourceFile& file, const xml::Element& element, TaskLimit& limit) {
  if (!element) return;
  expect_only(file, element, {"jobs", "per_proc"});
  if (!element["jobs"]) file.fault(element, fmt::format("<{}> needs <jobs>", element.name()));
  limit = {
      .tasks = file.count(element["jobs"]).value_or(0),
      .per_processor = element["per_proc"] && file.boolean(element["per_proc"]).value_or(false)};
}

void read_limits(SourceFile& file, const xml::Element& element, InProgressLimits& limits) {
  expect_only(file, element, {"app_name", "total_limit", "cpu_limit", "gpu_limit"});
  read_limit(file, element["total_limit"], limits.total);
  read_limit(file, element["cpu_limit"], limits.cpu);
  read_limit(file, element["gpu_limit"], limits.gpu);
}

}  // namespace

Topics option_topics(Options& options) {
  Topics all;
  for (const auto& topics : {project_topics, scheduling_topics, diagnosis_topics}) {
    std::ranges::move(topics(options), std::back_inserter(all));
  }
  return all;
}

std::vector<std::string_view> option_names() {
  Options options;
  std::vector<std::string_view> names;
  for (const auto& [name, target] : option_table(options)) names.push_back(name);
  return names;
}

Options read_config(std::string_view text, Faults& faults, const Options* last_good) {
  SourceFile file("config.xml", faults);
  const xml::Document document(text, {.opaque = opaque, .fold_case = true});
  if (const auto& error = document.error()) throw Unusable(file.describe(*error, text));
  const xml::Element root = document.top()["boinc"];
  if (!root["config"])
    throw Unusable(file.describe({1, "there is no <config> inside <boinc>"}, text));
  Options options = read_options(root["config"], file, last_good);

  // Going on without TLS would send the password and the volunteers' keys in the clear.
  for (const char* name : {"allot_db_tls_ca", "allot_db_tls_cert", "allot_db_tls_key"}) {
    const xml::Element element = root["config"][name];
    if (!element || !options.database.tls_authority.empty()) continue;
    throw Unusable({"config.xml", element.line(), "TLS needs a file's path in <allot_db_tls_ca>"});
  }

  if (!root["config"]["allot_purge_days"] &&
      (contains(root["daemons"].raw(), "db_purge") || contains(root["tasks"].raw(), "db_purge"))) {
    options.scheduling.purge_after = {};
  }
  const std::size_t known = faults.size();
  options.scheduling.feeder = read_feeder(root["daemons"], faults);
  if (faults.size() > known && last_good != nullptr)
    options.scheduling.feeder = last_good->scheduling.feeder;
  return options;
}

Options read_options(const xml::Element& config, SourceFile& file, const Options* last_good) {
  Options options;
  Options fallback = last_good != nullptr ? *last_good : Options{};
  const auto table = option_table(options);
  for (const xml::Element& element : config.children()) {
    const std::string_view name = element.name();
    if (name == "max_jobs_in_progress") {
      file.fault(element, "<max_jobs_in_progress> has no effect here; move it to config_aux.xml");
    }
    const auto option = table.find(name);
    if (option == table.end()) continue;
    const std::size_t known = file.fault_count();
    std::visit(Assign{file, element}, option->second);
    check_range(element, options, file);
    const bool repeats = std::holds_alternative<Patterns*>(option->second) ||
                         std::holds_alternative<Ids*>(option->second) ||
                         std::holds_alternative<Names*>(option->second);
    if (file.fault_count() > known && (last_good != nullptr || !repeats)) {
      restore(option->second, option_table(fallback).at(name));
    }
  }
  options.switches.non_cpu_intensive = options.scheduling.non_cpu_intensive;
  options.scheduling.own_validator = options.life_cycle;
  if (!config["allot_finish_batches"]) options.scheduling.finish_batches = options.life_cycle;
  if (!config["send_result_abort"])
    options.scheduling.send_aborts = options.scheduling.finish_batches;
  // Every idle host has called by then.
  if (options.next_rpc_delay > Seconds{})
    options.scheduling.time_for_others = 2 * options.next_rpc_delay;
  return options;
}

void read_config_aux(std::string_view text, Settings& settings, Faults& faults) {
  SourceFile file("config_aux.xml", faults);
  const xml::Document document(text, {.fold_case = true});
  if (const auto& error = document.error()) throw Unusable(file.describe(*error, text));
  const xml::Element config = document.top()["config"];
  if (!config && !document.top().children().empty()) {
    file.fault(document.top().children().front(), "the outermost element must be <config>");
  }
  expect_only(file, config, {"max_jobs_in_progress"});
  for (const xml::Element& limits : config.children("max_jobs_in_progress")) {
    expect_only(file, limits, {"project", "app"});
    read_limits(file, limits["project"], settings.in_progress);
    for (const xml::Element& app : limits.children("app")) {
      const std::string name = app["app_name"].text();
      if (name.empty()) file.fault(app, "<app> needs an <app_name>");
      read_limits(file, app, settings.in_progress_by_app[name]);
    }
  }
}

}  // namespace allot::config
