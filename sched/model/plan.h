// The decision on one request, with its reasons. It points into the catalog it was made from.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog.h"
#include "model/hosts/records.h"
#include "model/hosts/request.h"
#include "model/jobs/sendable_result.h"
#include "model/refusal.h"
#include "model/reservations/node.h"

namespace allot {

// From the weakest evidence to the strongest.
enum class SpeedSource : std::uint8_t {
  benchmark,
  declared,
  version_statistics,
  like_hosts,
  previous_version,
  host_statistics,
  reports,
};

// It takes this many results to make a measurement.
inline constexpr int results_that_prove = 3;

struct Speed {
  Flops expected;  // The reply, and so the client's estimates, are made from this.
  Flops ranked;    // Versions are compared by this.
  Flops likely;    // Our own best guess, which may be bolder than `expected`.
  Flops nominal;   // What the benchmark alone suggests.
  SpeedSource source = SpeedSource::benchmark;
  double results = 0;              // That this host has returned.
  bool has_stock_history = false;  // The validator knows of many results that we never saw.
  int votes = 0;                   // From other hosts with its hardware.
  double spread = 0;               // Of one task's time, as a share of the mean.
  double error = 0;                // The standard error of `likely`, likewise.
  double doubt = 0;                // The standard error of `ranked`, likewise.
};

inline constexpr std::string_view cpus_class_ending = "_cpus";

// One version as it stands on this host.
struct Candidate {
  const App* app = nullptr;
  const AppVersion* version = nullptr;        // One of these two is set,
  const DeclaredVersion* declared = nullptr;  // the second under the anonymous platform.
  VersionId id{};                             // As `result.app_version_id` has it.
  Verdict refusal;                            // If set, what follows is not.

  Usage usage;
  Speed speed;
  int samples = 1;
  double factor = 1;  // Chance. It ranks, and reaches neither estimates nor the reply.
  bool failing = false;
  int failures = 0;  // The latest results in a row that were errors or invalid.
  bool weak_card = false;
  bool pardoned = false;  // Failing, but spared the penalty this once.
  bool reliable = false;
  bool trusted = false;  // To run a job without a second copy.

  // For a BUDA job. Usage and speed are then the variant's, and `wrapper` is the version alone.
  const Variant* variant = nullptr;
  std::size_t wrapper = 0;

  int cpus = 0;  // For jobs that name a number. The usage is then theirs, and the speed is not.
  bool withheld = false;  // The host is outside the version's share, and the job has a choice.

  [[nodiscard]] VersionId key() const { return host_version_key(app->id, id); }
  [[nodiscard]] int number() const {
    return version != nullptr ? version->number : declared->number;
  }
  [[nodiscard]] const std::string& platform() const {
    return version != nullptr ? version->platform : declared->platform;
  }
  [[nodiscard]] const std::string& plan_class() const {
    return version != nullptr ? version->plan_class : declared->plan_class;
  }
  // Before 8.2 a client keeps one usage for each version and plan class. So each number of CPUs
  // gets a class of its own.
  [[nodiscard]] std::string class_for_client() const {
    if (cpus == 0) return plan_class();
    return plan_class() + (plan_class().empty() ? "" : "_") + std::to_string(cpus) +
           std::string(cpus_class_ending);
  }
  [[nodiscard]] JobRange jobs() const {
    if (variant != nullptr && variant->definition) return variant->definition->jobs;
    return version != nullptr && version->definition ? version->definition->jobs : JobRange{};
  }
  [[nodiscard]] Flops merit() const {
    constexpr double failing_penalty = 0.01;
    return speed.ranked * ((failing || weak_card) && !pardoned ? failing_penalty : 1);
  }
  [[nodiscard]] Flops score() const { return merit() * factor; }
};

// A contest between versions. Indexes are into Plan::candidates.
struct Choice {
  std::size_t winner = 0;
  std::vector<std::size_t> losers;
};

struct Task {
  SendableResult job;
  std::size_t candidate = 0;
  Seconds unscaled{};  // Computing time, before DCF and availability.
  Seconds duration{};  // Wall-clock time, as the client will estimate it.
  Seconds alone{};     // What the deadline check assumes on an idle instance,
  Seconds cautious{};  // and in a queue, with room for our guess to be wrong.
  Fpops estimate;      // These three go into the reply in place of the job's.
  Fpops bound;
  Bytes memory;
  TimePoint deadline;  // As the client sees it.
  bool resent = false;
  bool trial = false;        // Sent to measure its version, which is not the best known.
  bool assigned = false;     // Its result has yet to be created.
  bool local = false;        // Chosen because the host has one of its files.
  int redundancy_class = 0;  // If set, these two go into the workunit.
  int copies = 0;
  std::optional<TimePoint> steering_deadline;  // The client is told this one instead.
};

// Jobs of one app that were passed over for one reason, with the figures of the first.
struct Skip {
  const App* app = nullptr;
  Refusal refusal;
  int count = 1;
};

struct Fill {
  Resource resource = cpu_resource;
  Demand left;
  Verdict stopped_by;  // Set exactly when `left` is still open.
  std::vector<Skip> skips;
  std::vector<JobSearch> searches;  // Where more might be found, the best place first.
};

// A lost task that is given up, so that the transitioner replaces it.
struct Expiry {
  SendableResult job;
  std::string name;
  Refusal refusal;
};

// A version that fails on a steady share of a host's cards, of which one is probably weaker.
struct WeakCard {
  AppId app{};
  VersionId version{};
  Resource resource = cpu_resource;
  int failed = 0;
  int finished = 0;
};

struct UnsentAssignment {
  SendableResult job;
  Refusal refusal;
};

// A new deadline for a task that the host has. It steers the client, and is not stored.
struct SteeringDeadline {
  std::string task;
  TimePoint deadline;
};

// A suspended task's stored deadline, moved out.
struct Extension {
  ResultId result{};
  WorkunitId workunit{};
  TimePoint deadline;
};

// What becomes of a dedicated host.
struct NodePlan {
  Node node;
  std::vector<Move> moves;
  std::vector<Extension> extensions;
};

struct Plan {
  Verdict barred;  // Why this request gets no new work at all.
  bool dont_use_dcf = false;
  bool ask_for_workload = false;
  std::vector<Candidate> candidates;
  std::vector<Choice> choices;
  std::vector<Task> tasks;
  std::vector<Fill> fills;  // One for each resource that was asked for.
  std::vector<Expiry> expiries;
  std::vector<Resource> without_apps;  // The client should stop asking for these.
  HostAppVersions host_versions;       // The host's, with this plan's tasks counted.
  std::vector<Fill> unasked;  // The search for non-CPU-intensive jobs, which need no request.
  std::vector<UnsentAssignment> unsent_assignments;
  std::optional<NodePlan> dedicated;
  std::vector<SteeringDeadline> steering;
  Seconds call_interval{};  // For the sake of a batch. 0 if none needs it.
};

}  // namespace allot
