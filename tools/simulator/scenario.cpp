#include "simulator/scenario.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "config/options.h"
#include "policy/versions/builtin_classes.h"

namespace allot::simulator {
namespace {

// The children of one element. Those that nobody asks for are faults.
class Fields {
 public:
  Fields(const xml::Element& element, config::SourceFile& file) : element_(element), file_(file) {}

  std::vector<xml::Element> all(const char* name) {
    known_.insert(name);
    return element_.children(name);
  }

  std::string text(const char* name) { return all(name).empty() ? "" : element_[name].text(); }

  double number(const char* name, double otherwise, double least, double most) {
    if (all(name).empty()) return otherwise;
    const double value = file_.real(element_[name]).value_or(otherwise);
    if (value >= least && value <= most) return value;
    file_.fault(element_[name], fmt::format("<{}> must be from {:g} to {:g}", name, least, most));
    return otherwise;
  }

  int whole(const char* name, int otherwise, int least, int most) {
    return file_.integer(element_[name]) ? static_cast<int>(number(name, otherwise, least, most))
                                         : otherwise;
  }

  Seconds days(const char* name, Seconds otherwise, double least = 0) {
    return one_day * number(name, otherwise / one_day, least, 365);
  }

  void finish() {
    for (const xml::Element& child : element_.children()) {
      if (known_.contains(child.name())) continue;
      file_.fault(child, fmt::format("unknown element <{}>", child.name()));
    }
  }

 private:
  xml::Element element_;
  config::SourceFile& file_;
  std::set<std::string_view> known_;
};

VersionSpec read_version(const xml::Element& element, config::SourceFile& file) {
  Fields fields(element, file);
  VersionSpec version{.plan_class = fields.text("plan_class"),
                      .number = fields.whole("number", 100, 1, 99999),
                      .speed = fields.number("speed", 1, 1e-6, 1e6),
                      .release = fields.days("release_day", {}),
                      .failures = fields.number("failures", 0, 0, 1),
                      .rollout = {fields.number("share", Rollout::whole, 0, Rollout::whole),
                                  !fields.all("auto").empty()}};
  const auto definition =
      version.plan_class.empty() ? PlanClass{} : policy::builtin_class(version.plan_class);
  if (!definition || definition->threads.most > 1 || definition->fixed_cpus.value > 0) {
    file.fault(element["plan_class"],
               "<plan_class> must be a built-in class that uses one CPU or GPU");
  }
  fields.finish();
  return version;
}

AppSpec read_app(const xml::Element& element, config::SourceFile& file) {
  Fields fields(element, file);
  const AppSpec usual;
  AppSpec app{.name = fields.text("name"),
              .estimate = {fields.number("fpops", usual.estimate.value, 1e9, 1e20)},
              .true_ratio = fields.number("true_ratio", 1, 1e-3, 1e3),
              .spread = fields.number("spread", 0, 0, 3),
              .early_exits = fields.number("early_exits", 0, 0, 0.9),
              .bound_ratio = fields.number("bound_ratio", usual.bound_ratio, 1, 1e6),
              .deadline = fields.days("deadline_days", usual.deadline, 0.01)};
  for (const xml::Element& version : fields.all("version")) {
    app.versions.push_back(read_version(version, file));
  }
  if (app.versions.empty()) file.fault(element, "<app> needs a <version>");
  fields.finish();
  return app;
}

HostSpec read_hosts(const xml::Element& element, std::span<const AppSpec> apps,
                    config::SourceFile& file) {
  Fields fields(element, file);
  const HostSpec usual;
  HostSpec hosts{
      .model = fields.text("model"),
      .count = fields.whole("count", 1, 1, 10'000),
      .cpus = fields.whole("cpus", usual.cpus, 1, 64),
      .cpu_speed = {1e9 * fields.number("gflops", usual.cpu_speed.value / 1e9, 0.01, 1e3)},
      .gpus = fields.whole("gpus", 0, 0, 8),
      .gpu_peak = {1e9 * fields.number("gpu_gflops", usual.gpu_peak.value / 1e9, 1, 1e6)},
      .variation = fields.number("variation", usual.variation, 0, 2),
      .availability = fields.number("availability", 1, 0.01, 1),
      .share = fields.number("share", 1, 0.01, 1),
      .client = fields.whole("client", usual.client, 60900, 99999),
      .buffer_min = fields.days("buffer_days", usual.buffer_min),
      .buffer_extra = fields.days("extra_days", usual.buffer_extra),
      .vanishing = fields.number("vanishing", 0, 0, 1),
      .speed_range = fields.number("speed_range", 1, 1, 1000),
      .exponential_speeds = !fields.all("exponential_speeds").empty(),
      .nights_off = fields.number("nights_off", 0, 0, 1),
      .failures = fields.number("failures", 0, 0, 1)};
  for (const xml::Element& periods : fields.all("periods")) {
    Fields figures(periods, file);
    hosts.periods = {figures.number("on_shape", 1, 0.1, 10),
                     figures.number("on_scale", 1, 0.01, 1e4), figures.number("off_mu", 0, -5, 10),
                     figures.number("off_sigma", 1, 0, 5)};
    figures.finish();
  }
  for (const xml::Element& name : fields.all("app")) {
    const auto app = std::ranges::find(apps, name.text(), &AppSpec::name);
    if (app == apps.end())
      file.fault(name, fmt::format(R"(there is no app named "{}")", name.text()));
    hosts.apps.insert(AppId{app - apps.begin() + 1});
  }
  fields.finish();
  return hosts;
}

void read_batches(Fields& fields, Scenario& scenario, config::SourceFile& file) {
  scenario.history = fields.days("history_days", scenario.history);
  for (const xml::Element& element : fields.all("batch")) {
    Fields batch(element, file);
    const double last_day = (scenario.length / one_day) - 1;
    const double first_day =
        scenario.batches.empty() ? 0 : scenario.batches.back().submitted / one_day;
    scenario.batches.push_back({batch.whole("jobs", 1, 1, 1'000'000),
                                batch.whole("quorum", 1, 1, 10),
                                one_day * batch.number("day", first_day, first_day, last_day)});
    batch.finish();
    const auto& versions = scenario.apps.front().versions;
    if (scenario.apps.size() > 1 || versions.size() != 1 || !versions.front().plan_class.empty())
      file.fault(element, "<batch> needs a scenario with one app, and one plain version of it");
  }
  const std::map<std::string, Mechanism> names{{"pacing", Mechanism::pacing},
                                               {"slow_hosts", Mechanism::slow_hosts},
                                               {"backups", Mechanism::backups},
                                               {"calls", Mechanism::calls}};
  for (const xml::Element& element : fields.all("without")) {
    if (const auto found = names.find(element.text()); found != names.end()) {
      scenario.without.insert(found->second);
    } else {
      file.fault(element, "<without> must be pacing, slow_hosts, backups or calls");
    }
  }
}

}  // namespace

Scenario read_scenario(std::string_view text, const std::string& file_name) {
  config::Faults faults;
  config::SourceFile file(file_name, faults);
  const xml::Document document(text, {.fold_case = true});
  if (const auto& error = document.error()) throw config::Unusable(file.describe(*error, text));
  const xml::Element root = document.top()["scenario"];
  if (!root["app"] || !root["hosts"]) {
    throw config::Unusable(
        file.describe({root.line(), "there is no <scenario> with an <app> and <hosts>"}, text));
  }

  Fields fields(root, file);
  Scenario scenario;
  scenario.length = fields.days("days", scenario.length, 1);
  scenario.joining = one_day * fields.number("joining_days", 1, 0, scenario.length / one_day);
  scenario.lost_replies = fields.number("lost_replies", 0, 0, 0.9);
  fields.all("config");
  scenario.step = Seconds{fields.whole("step_seconds", 600, 1, 3600)};
  const config::Options options = config::read_options(root["config"], file);
  scenario.next_rpc_delay = options.next_rpc_delay;
  scenario.allot = scenario.stock = options.scheduling;
  if (!root["config"]["version_select_random_factor"]) scenario.stock.random_factor = 1;
  for (const xml::Element& app : fields.all("app")) scenario.apps.push_back(read_app(app, file));
  for (const xml::Element& hosts : fields.all("hosts")) {
    scenario.hosts.push_back(read_hosts(hosts, scenario.apps, file));
  }
  read_batches(fields, scenario, file);
  fields.finish();
  if (!faults.empty()) throw config::Unusable(faults.front());
  return scenario;
}

std::string_view default_scenario() {
  return
#include "embedded/default_scenario.inc"
      ;
}

}  // namespace allot::simulator
