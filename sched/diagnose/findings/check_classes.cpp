#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <variant>

#include <fmt/format.h>

#include "base/clock.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/xml.h"
#include "db/reports/history.h"
#include "diagnose/findings/checks.h"
#include "observe/messages/wording.h"
#include "observe/names.h"
#include "policy/versions/usage.h"
#include "wire/request.h"

namespace allot::diagnose {
namespace {

constexpr const char* class_file = "plan_class_spec.xml";
constexpr std::size_t most_hosts_examined = 1000;

// The line that defines the class, or 0.
int line_of_class(const config::Project& project, std::string_view name) {
  if (!project.plan_classes) return 0;
  static constexpr auto opaque = std::to_array<std::string_view>({"plan_class"});
  const std::string text = read_file(project.directory / class_file);
  const xml::Document document(text, {.opaque = opaque, .fold_case = true});
  for (const xml::Element& element : document.top()["plan_classes"].children("plan_class")) {
    if (xml::Document(element.raw(), {.fold_case = true}).top()["name"].text() == name)
      return element.line();
  }
  return 0;
}

bool needs_trait(const PlanClass& plan_class, Trait trait) {
  return std::ranges::any_of(plan_class.requirements, [&](const Requirement& requirement) {
    const auto* has = std::get_if<needs::Has>(&requirement);
    return has != nullptr && has->trait == trait && has->wanted;
  });
}

// The client looks for these words anywhere in the name, in this order.
std::string_view gpu_misreading(std::string_view name, const PlanClass& plan_class) {
  if (!plan_class.gpu || contains(name, "opencl")) return "";
  const Processor maker = plan_class.gpu->processor;
  if (contains(name, "cuda")) {
    return maker == Processor::nvidia
               ? ""
               : R"(has "cuda" in its name, so the client runs it only on cards with CUDA)";
  }
  const bool for_cal = maker == Processor::amd && (needs_trait(plan_class, Trait::cal) ||
                                                   !needs_trait(plan_class, Trait::opencl));
  return contains(name, "ati") && !for_cal
             ? R"(has "ati" in its name, so the client runs it only on old AMD cards with CAL)"
             : "";
}

std::vector<std::string_view> doubtful_readings(std::string_view name,
                                                const PlanClass& plan_class) {
  std::vector<std::string_view> found;
  const bool virtual_machine = needs_trait(plan_class, Trait::virtualbox);
  const bool container = needs_trait(plan_class, Trait::docker);
  if (contains(name, "vbox") && !virtual_machine)
    found.emplace_back(
        R"(has "vbox" in its name and lacks <virtualbox/>, so the client takes it for a VirtualBox app on hosts that may have none)");
  if (!contains(name, "vbox") && virtual_machine)
    found.emplace_back(
        R"(lacks "vbox" in its name, so the client does not treat it as a VirtualBox app)");
  if (!contains(name, "docker") && container)
    found.emplace_back(
        R"(lacks "docker" in its name, so the client does not treat it as a container app)");
  if (contains(name, "wsl") && !needs_trait(plan_class, Trait::wsl_allowed))
    found.emplace_back(
        R"(has "wsl" in its name and lacks <wsl/>, so clients with dont_use_wsl get it and drop it)");
  const ThreadUse& threads = plan_class.threads;
  if (threads.fewest_in_memory > 1 && threads.most == 1 && plan_class.fixed_cpus.value == 0 &&
      !plan_class.gpu)
    found.emplace_back("has <min_ncpus> and lacks <max_threads>, so its tasks run on one thread");
  if (!plan_class.gpu && (contains(name, "cuda") || contains(name, "nvidia")))
    found.emplace_back("is named for a GPU and has no <gpu_type>, so it runs on the CPU");
  return found;
}

// A version that no host has met so far.
struct Unmet {
  const App* app = nullptr;
  const AppVersion* version = nullptr;
  PlanClass needs;  // Without those that preferences or chance decide.
  std::map<std::string, int> refusals;
};

Finding undefined_class(const config::Project& project, const App& app, const AppVersion& version) {
  const std::string& name = version.plan_class;
  const std::string subject =
      observe::version_name(app, version) + " can never be sent: the plan class " + name;
  if (!project.plan_classes)
    return {Kind::version_unsendable, "database", 0,
            subject + " is not built in, and there is no plan_class_spec.xml"};
  if (project.plan_classes->contains(name))
    return {Kind::version_unsendable, class_file, line_of_class(project, name),
            subject + " has a fault"};
  std::vector<std::string_view> names;
  for (const auto& [defined, definition] : *project.plan_classes) names.push_back(defined);
  return {Kind::version_unsendable, "database", 0,
          subject + " is not defined in plan_class_spec.xml" + suggestion(name, names)};
}

void try_host(const db::KeptRequest& kept, const config::Project& project, const Catalog& catalog,
              std::list<Unmet>& versions) {
  const Request request = wire::read_request(kept.body);
  const policy::Snapshot snapshot{request, catalog, project.options.scheduling, current_time(),
                                  kept.user};
  policy::Rng rng(1);
  for (auto next = versions.begin(); next != versions.end();) {
    const std::string& platform = next->version->platform;
    const Verdict refusal = std::ranges::count(request.platforms, platform) == 0
                                ? Refusal{Reason::no_version}
                                : policy::fit(next->needs, platform, snapshot, rng).refusal;
    if (refusal && refusal->reason != Reason::no_version)
      ++next->refusals[observe::describe(*refusal)];
    next = refusal ? std::next(next) : versions.erase(next);
  }
}

void check_against_hosts(db::Connection& connection, const config::Project& project,
                         const Catalog& catalog, std::list<Unmet> versions, Findings& findings) {
  if (versions.empty()) return;
  int hosts = 0;
  for (const HostId host : db::latest_hosts(connection, most_hosts_examined)) {
    if (versions.empty()) return;
    const auto kept = db::kept_request(connection, host);
    try {
      if (kept) try_host(*kept, project, catalog, versions);
      hosts += kept ? 1 : 0;
    } catch (const wire::BadRequest&) {
      continue;  // Its free text was made to look like the parts that are cut out.
    }
  }
  if (hosts == 0) return;
  for (const Unmet& unmet : versions) {
    const auto commonest = std::ranges::max_element(unmet.refusals, {},
                                                    [](const auto& entry) { return entry.second; });
    const int line = line_of_class(project, unmet.version->plan_class);
    findings.push_back(
        {Kind::version_unsendable, line > 0 ? class_file : "database", line,
         fmt::format("no known host ({} tried) can run {}: it {}", hosts,
                     observe::version_name(*unmet.app, *unmet.version),
                     unmet.refusals.empty() ? "is for a platform that none has" : commonest->first),
         Severity::warning});
  }
}

}  // namespace

void check_class_names(const config::Project& project, Findings& findings) {
  if (!project.plan_classes) return;
  for (const auto& entry : *project.plan_classes) {
    const std::string& name = entry.first;
    if (!entry.second) continue;
    const auto report = [&](std::string_view message, Severity severity) {
      findings.push_back({Kind::config_fault, class_file, line_of_class(project, name),
                          fmt::format(R"(plan class "{}" {})", name, message), severity});
    };
    if (const auto message = gpu_misreading(name, *entry.second); !message.empty())
      report(message, Severity::error);
    for (const std::string_view message : doubtful_readings(name, *entry.second))
      report(message, Severity::warning);
  }
}

void check_classes(const Scene& scene, Findings& findings) {
  const config::Project& project = scene.project;
  const Catalog& catalog = scene.catalog;
  std::list<Unmet> versions;
  for (const auto& [id, app] : catalog.apps) {
    for (const AppVersion& version : app.versions) {
      if (version.current && !version.damage.empty()) {
        findings.push_back({Kind::version_unsendable, "database", 0,
                            fmt::format("{} cannot be sent: app_version.xml_doc, {}",
                                        observe::version_name(app, version), version.damage),
                            Severity::error,
                            "Mend that text, or publish the program again under a new number."});
      }
      if (!version.newest || version.plan_class.empty()) continue;
      if (!version.definition) {
        findings.push_back(undefined_class(project, app, version));
        continue;
      }
      Unmet& unmet = versions.emplace_back(Unmet{&app, &version, *version.definition});
      std::erase_if(unmet.needs.requirements, [](const Requirement& requirement) {
        return std::holds_alternative<needs::Preference>(requirement) ||
               std::holds_alternative<needs::Luck>(requirement);
      });
    }
  }
  for (const auto& [app, variants] : catalog.containers) {
    for (const Variant& variant : variants) {
      if (variant.definition) continue;
      findings.push_back({Kind::version_unsendable,
                          fmt::format("buda_apps/{}/{}", app, variant.name), 0,
                          fmt::format("the plan class {} is undefined", variant.plan_class)});
    }
  }
  check_against_hosts(scene.connection, project, catalog, std::move(versions), findings);
}

}  // namespace allot::diagnose
