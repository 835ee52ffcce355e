// A project and its fleet, as a file describes them. docs/explanation/simulator.md has the format.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/rollout.h"
#include "model/settings.h"
#include "model/units.h"

namespace allot::simulator {

inline constexpr const char* platform = "x86_64-pc-linux-gnu";

struct VersionSpec {
  std::string plan_class;
  int number = 100;
  double speed = 1;  // The truth, as a share of the CPU's benchmark or of the card's peak.
  Seconds release{};
  double failures = 0;  // The share of its tasks that end in an error.
  Rollout rollout;
};

struct AppSpec {
  std::string name;
  Fpops estimate{1e13};
  double true_ratio = 1;  // The mean job, over its estimate.
  double spread = 0;      // The standard deviation of the logarithm of a job's size.
  double early_exits = 0;
  double bound_ratio = 10;
  Seconds deadline = 7 * one_day;
  std::vector<VersionSpec> versions;
};

// In hours. The times on have a Weibull distribution, and the times off a log-normal one.
struct PeriodSpec {
  double on_shape = 1;
  double on_scale = 1;
  double off_mu = 0;
  double off_sigma = 1;
};

struct HostSpec {
  std::string model;
  int count = 1;
  int cpus = 4;
  Flops cpu_speed{3e9};
  int gpus = 0;
  Flops gpu_peak{2e12};
  double variation = 0.1;  // Of a host's true speed, from host to host.
  double availability = 1;
  double share = 1;
  int client = client_version(7, 20, 5);
  Seconds buffer_min = one_day * 0.1;
  Seconds buffer_extra = one_day * 0.5;
  double vanishing = 0;    // The share of these hosts that stop for good, at some time.
  std::set<AppId> apps;    // Empty means all. The first app has id 1.
  double speed_range = 1;  // The fastest of them over the slowest.
  bool exponential_speeds = false;
  double nights_off = 0;  // Either of these two takes the place of `availability`.
  std::optional<PeriodSpec> periods;
  double failures = 0;  // With any version.
};

// Of the first app.
struct BatchSpec {
  int jobs = 1;
  int quorum = 1;
  Seconds submitted{};  // Chance adds up to a day, the same to all.
};

enum class Rules : std::uint8_t { allot, stock };

// The means by which Allot finishes batches.
enum class Mechanism : std::uint8_t { pacing, slow_hosts, backups, calls };

struct Scenario {
  Seconds length = 28 * one_day;
  Seconds joining = one_day;  // Hosts attach at random times within this.
  double lost_replies = 0;
  Settings allot;
  Settings stock;  // The same, but for the stock default of the random factor.
  std::vector<AppSpec> apps;
  std::vector<HostSpec> hosts;
  Seconds step{600};
  Seconds next_rpc_delay{};
  std::vector<BatchSpec> batches;
  Seconds history = one_day;  // With batches, the other jobs run out after this.
  std::set<Mechanism> without;
};

// Throws config::Unusable, with the file's name and line, for the first fault.
[[nodiscard]] Scenario read_scenario(std::string_view text, const std::string& file_name);

[[nodiscard]] std::string_view default_scenario();

}  // namespace allot::simulator
