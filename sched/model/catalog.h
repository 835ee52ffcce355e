// What the project offers: its platforms, apps and versions.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/plan_class.h"
#include "model/reservations/dedicated_hosts.h"
#include "model/rollout.h"
#include "model/units.h"

namespace allot {

// In the document of a version whose wrapper takes instructions. Clients pass over it.
inline constexpr std::string_view instructions_element = "<allot_takes_instructions/>";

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
  bool takes_instructions = false;  // Its main program is a wrapper that does.
  double pfc_samples = 0;  // The validator's statistics: peak FLOPs spent per estimated FLOP.
  double pfc_mean = 0;
  std::string xml;
  Rollout rollout;
  bool recalled = false;
  std::string damage;  // Why no client could read its document.

  // Derived by policy::complete().
  bool newest = false;  // Of the undeprecated ones for its platform and class.
  bool current =
      false;  // Some hosts still get it: each later one is in beta, or partly rolled out.
  std::optional<PlanClass> definition;  // Nothing if the class is undefined or faulty.
  Processor processor = Processor::cpu;

  // Those for one platform and class replace each other.
  [[nodiscard]] bool is_in_series_of(const AppVersion& other) const {
    return platform == other.platform && plan_class == other.plan_class;
  }
};

// One build of a BUDA app: a Dockerfile and its files, which a wrapper version runs.
struct Variant {
  std::string name;
  std::string cpu_type;  // "intel" or "arm".
  std::string plan_class;
  std::string file_infos;
  std::string file_refs;
  std::optional<PlanClass> definition;  // Derived by policy::complete().
};

using Containers = std::map<std::string, std::vector<Variant>, std::less<>>;

// These numbers are stored.
enum class Redundancy : std::uint8_t { none = 0, fine = 1, coarse = 2 };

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
  Redundancy redundancy = Redundancy::none;
  double weight = 1;
  int untrusted_copies = 0;  // Above 1, a one-copy job gets this many unless its host is trusted.
  int size_classes = 0;
  std::vector<Flops> size_boundaries;  // The speeds at which each class but the first begins.

  // The stock way to keep an app's jobs from doubtful hosts.
  [[nodiscard]] bool is_hard() const { return weight == -1; }
};

struct Catalog {
  std::set<std::string, std::less<>> platforms;
  std::map<AppId, App> apps;  // The undeprecated ones.

  Containers containers;
  std::map<UserId, double> submitter_quotas;

  std::shared_ptr<const DedicatedHosts>
      dedicated_hosts;  // Null for a project without reservations.

  // The 95th percentile of the active hosts' benchmarks. A claim far above it earns no credit.
  Flops fast_cpu{3.3e9};

  bool has_recall = false;  // Of a version of which hosts may still have tasks.

  [[nodiscard]] bool has_non_cpu_intensive_app() const;
  [[nodiscard]] const App* app(AppId id) const;
  [[nodiscard]] const App* app_named(std::string_view name) const;
  [[nodiscard]] const AppVersion* version(AppId app_id, VersionId id) const;
};

}  // namespace allot
