// What the project offers: its platforms, apps and versions.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/plan_class.h"
#include "model/units.h"

namespace allot {

struct AppVersion {
  VersionId id{};
  AppId app{};
  int number = 0;
  std::string platform;
  std::string plan_class;
  int min_client = 0;
  int max_client = 0;  // 0 is no limit.
  bool deprecated = false;
  bool beta = false;
  bool needs_network = false;
  double pfc_samples = 0;  // The validator's statistics: peak FLOPs spent per estimated FLOP.
  double pfc_mean = 0;
  std::string xml;

  // Derived by policy::complete().
  bool newest = false;                  // Of the undeprecated ones for its platform and class.
  bool newest_released = false;         // The same, among those that are not in beta.
  std::optional<PlanClass> definition;  // Nothing if the class is undefined or faulty.
  Processor processor = Processor::cpu;
};

struct App {
  AppId id{};
  std::string name;
  std::string title;
  int min_version = 0;
  bool beta = false;
  bool homogeneous_version = false;  // Every copy of a job runs the version of the first.
  bool non_cpu_intensive = false;
  bool fraction_done_exact = false;
  std::vector<AppVersion> versions;
};

struct Catalog {
  std::set<std::string, std::less<>> platforms;
  std::map<AppId, App> apps;  // The undeprecated ones.

  // The 95th percentile of the active hosts' benchmarks. A claim far above it earns no credit.
  Flops fast_cpu{3.3e9};

  [[nodiscard]] const App* app(AppId id) const;
  [[nodiscard]] const App* app_named(std::string_view name) const;
  [[nodiscard]] const AppVersion* version(AppId app_id, VersionId id) const;
};

}  // namespace allot
