// A plan class as data: what a host must have, and what a task then uses. The built-in classes and
// those of plan_class_spec.xml are written in the same terms.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/hosts/host.h"
#include "model/jobs/sendable_result.h"
#include "model/pattern.h"
#include "model/units.h"

namespace allot {

// A number that can be read off a host, or off the card that the class selects.
enum class Figure : std::uint8_t {
  client_version,
  client_version_on_mac,
  client_version_with_several_cards,
  user_id,
  cpus,
  os_version,
  android_version,
  libc_version,
  virtualbox_version,
  boinc_distro_version,
  gpu_memory,
  gpu_available_memory,
  gpu_peak,
  driver_version,
  cuda_version,
  compute_capability,
  cal_target,
  metal_support,
  opencl_version,
  opencl_driver_revision,
  opencl_memory,
};

// Something that a host, or the selected card, has or lacks.
enum class Trait : std::uint8_t {
  opencl,
  intel_opencl_cpu,
  double_precision,
  cuda,
  cuda_or_driver_version,
  cal,
  ati_libraries,
  amd_libraries,
  virtualbox,
  vm_acceleration,
  platform_64_bit,
  docker_allowed,
  docker,
  wsl_allowed,
  wsl,
  gpu_in_wsl,
};

namespace needs {

struct Within {
  Figure figure{};
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  bool unknown_passes = false;  // For a host that does not report the figure.
};

struct Except {
  Figure figure{};
  double value = 0;
};

struct Has {
  Trait trait{};
  bool wanted = true;
};

struct CpuFeature {
  std::string name;
};

struct Matches {
  enum class Text : std::uint8_t { cpu_vendor, cpu_model, os_version };
  Text text{};
  Pattern pattern;
};

// An element of the volunteer's project preferences.
struct Preference {
  std::string tag;
  Pattern pattern;
  bool missing_passes = false;
};

// An admin's way to send a version to only part of the requests.
struct Luck {
  double refusal_probability = 0;
};

}  // namespace needs

using Requirement = std::variant<needs::Within, needs::Except, needs::Has, needs::CpuFeature,
                                 needs::Matches, needs::Preference, needs::Luck>;

struct GpuUse {
  Processor processor = Processor::other;
  std::string type;                     // For other makers: the resource's exact name,
  std::optional<Pattern> type_pattern;  // or a pattern for it.
  double cards = 1;                     // Per task. Negative: as many tasks as fit in memory.
  std::string cards_preference;         // A project preference that multiplies `cards`.
  double cpu_part = 0.1;                // The part of a task's computing that the CPU does.
  double efficiency = 1;                // The part of the card's peak that the app reaches.
  bool efficiency_lowers_peak = true;   // And with it the credit.
  Bytes memory;
};

struct ThreadUse {
  int most = 1;
  int fewest_in_memory = 1;  // The host must have memory for this many.
  bool need_vm_acceleration = false;
  bool on_command_line = false;
  Bytes base_memory;
  Bytes memory_each;  // If set, these two replace the job's memory bound.
};

struct PlanClass {
  std::vector<Requirement> requirements;
  std::optional<GpuUse> gpu;
  ThreadUse threads;
  Instances fixed_cpus;  // If set, replaces the computed CPU use.
  double speed_scale = 1;
  JobRange jobs;
};

// The classes of plan_class_spec.xml by name. One with a fault is listed without a definition.
using PlanClassFile = std::map<std::string, std::optional<PlanClass>, std::less<>>;

// What one task of a version takes of one host.
struct Usage {
  Resource resource = cpu_resource;
  Instances cpus{1};
  Instances gpus;
  Bytes gpu_memory;
  Bytes memory;  // If set, replaces the job's bound.
  std::string command_line;
  Flops peak;       // Stored with the result; credit is built on it.
  Flops projected;  // The speed to expect when nothing has been measured.

  [[nodiscard]] Instances instances() const { return resource == cpu_resource ? cpus : gpus; }
};

}  // namespace allot
