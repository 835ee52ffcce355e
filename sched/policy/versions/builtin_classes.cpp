#include "policy/versions/builtin_classes.h"

#include <array>
#include <charconv>
#include <limits>

#include "policy/versions/names.h"

namespace allot::policy {
namespace {

using needs::Has;
using needs::Within;

constexpr double unlimited = std::numeric_limits<double>::infinity();

PlanClass multithreaded() {
  return {.requirements = {Within{Figure::cpus, 2}},
          .threads = {.most = 64, .on_command_line = true},
          .speed_scale = 0.99};
}

PlanClass on_gpu(Processor processor, double cpu_part, double efficiency, Bytes memory) {
  return {.gpu = GpuUse{.processor = processor,
                        .cpu_part = cpu_part,
                        .efficiency = efficiency,
                        .efficiency_lowers_peak = false,
                        .memory = memory}};
}

std::optional<PlanClass> cuda(std::string_view name) {
  struct Row {
    std::string_view name;
    double least_capability, most_capability, cuda_version, driver, megabytes, efficiency;
  };
  static constexpr std::array<Row, 3> rows{{
      {"cuda", 100, 199, 0, 17700, 256, 0.20},
      {"cuda23", 100, 199, 2030, 19038, 384, 0.21},
      {"cuda_fermi", 200, unlimited, 3000, 19500, 384, 0.22},
  }};
  for (const Row& row : rows) {
    if (row.name != name) continue;
    const Bytes memory = megabyte * row.megabytes;
    PlanClass result = on_gpu(Processor::nvidia, 0.01, row.efficiency, memory);
    result.requirements = {
        Within{Figure::client_version_on_mac, client_version(6, 10, 28)},
        Within{Figure::compute_capability, row.least_capability, row.most_capability},
        Has{Trait::cuda_or_driver_version},
        Within{.figure = Figure::cuda_version, .least = row.cuda_version, .unknown_passes = true},
        Within{.figure = Figure::driver_version, .least = row.driver, .unknown_passes = true},
        Within{Figure::gpu_available_memory, memory.value}};
    return result;
  }
  return std::nullopt;
}

std::optional<PlanClass> cal(std::string_view name) {
  struct Row {
    std::string_view name;
    Trait libraries;
    double version, efficiency;
  };
  static constexpr std::array<Row, 4> rows{{
      {"ati", Trait::amd_libraries, 10'000'000, 0.20},
      {"ati13amd", Trait::amd_libraries, 10'030'000, 0.21},
      {"ati13ati", Trait::ati_libraries, 10'030'186, 0.22},
      {"ati14", Trait::ati_libraries, 10'040'000, 0.23},
  }};
  for (const Row& row : rows) {
    if (row.name != name) continue;
    const Bytes memory = megabyte * 256;
    PlanClass result = on_gpu(Processor::amd, 0.01, row.efficiency, memory);
    result.requirements = {Has{row.libraries}, Within{Figure::driver_version, row.version},
                           Within{Figure::gpu_available_memory, memory.value}};
    return result;
  }
  return std::nullopt;
}

std::optional<PlanClass> opencl(std::string_view name) {
  struct Row {
    std::string_view prefix;
    Processor processor;
    double cpu_part, efficiency;
  };
  static constexpr std::array<Row, 5> rows{{
      {"opencl_nvidia", Processor::nvidia, 0.01, 0.14},
      {"opencl_ati", Processor::amd, 0.01, 0.14},
      {"opencl_amd", Processor::amd, 0.01, 0.14},
      {"opencl_intel_gpu", Processor::intel, 0.1, 0.2},
      {"opencl_apple_gpu", Processor::apple, 0.1, 0.2},
  }};
  // Digits at the end of the name are the least OpenCL version: "_102" is 1.2.
  const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
  int version = 0;
  std::from_chars(digits.begin(), digits.end(), version);

  for (const Row& row : rows) {
    if (!name.starts_with(row.prefix)) continue;
    const Bytes memory = megabyte * 256;
    PlanClass result = on_gpu(row.processor, row.cpu_part, row.efficiency, memory);
    result.requirements = {
        Within{Figure::opencl_version, static_cast<double>(version)},
        Within{.figure = Figure::opencl_memory, .least = memory.value, .unknown_passes = true}};
    return result;
  }
  return std::nullopt;
}

PlanClass virtualbox(std::string_view name) {
  PlanClass result;
  result.requirements = {Within{Figure::client_version, client_version(7, 0, 0)},
                         Has{Trait::virtualbox}, Within{Figure::virtualbox_version, 30200},
                         Has{Trait::platform_64_bit, mentions(name, "64")}};
  if (mentions(name, "64") || mentions(name, "hwaccel")) {
    result.requirements.emplace_back(Has{Trait::vm_acceleration});
  }
  if (mentions(name, "mt")) {
    result.threads = {.most = std::numeric_limits<int>::max(),
                      .need_vm_acceleration = true,
                      .on_command_line = true};
    result.speed_scale = 0.99;
  }
  return result;
}

}  // namespace

std::optional<PlanClass> builtin_class(std::string_view name) {
  if (name == "mt") return multithreaded();
  if (mentions(name, "opencl_cpu_intel")) {
    PlanClass result = multithreaded();
    result.requirements.emplace_back(Has{Trait::intel_opencl_cpu});
    return result;
  }
  if (name.starts_with("opencl")) return opencl(name);
  if (name.starts_with("ati")) return cal(name);
  if (mentions(name, "cuda")) return cuda(name);
  if (name == "nci") return PlanClass{.fixed_cpus = {0.01}, .speed_scale = 101};
  if (name == "sse3") {
    return PlanClass{.requirements = {needs::CpuFeature{"pni"}}, .speed_scale = 1.1};
  }
  if (mentions(name, "vbox")) return virtualbox(name);
  if (mentions(name, "wsl")) {
    return PlanClass{.requirements = {Has{Trait::wsl_allowed}, Has{Trait::wsl}}};
  }
  return std::nullopt;
}

}  // namespace allot::policy
