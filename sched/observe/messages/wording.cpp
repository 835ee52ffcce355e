#include "observe/messages/wording.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>

#include <fmt/format.h>

namespace allot::observe {
namespace {

long long whole(double value) { return std::llround(std::min(value, 1e18)); }

std::string plain(double value) { return std::to_string(whole(value)); }

std::string bytes(double value) {
  const bool large = value >= gigabyte.value;
  const double scaled = value / (large ? gigabyte : megabyte).value;
  return fmt::format("{:g} {}", std::round(scaled * 100) / 100, large ? "GB" : "MB");
}

std::string duration(double seconds) {
  if (seconds >= 2 * one_day.count()) return fmt::format("{:.1f} days", seconds / one_day.count());
  if (seconds >= 7200) return fmt::format("{:.1f} hours", seconds / 3600);
  return fmt::format("{:.0f} seconds", seconds);
}

std::string two_parts(double value) {
  return fmt::format("{}.{}", whole(value) / 100, whole(value) % 100);
}
std::string hundredths(double value) { return fmt::format("{:.2f}", value / 100); }
std::string gigaflops(double value) { return fmt::format("{:.0f} GFLOPS", value / 1e9); }

std::string cuda_version(double value) {
  return fmt::format("{}.{}", whole(value) / 1000, whole(value) % 1000 / 10);
}

std::string driver_version(double value) {
  const long long cal = whole(value);
  if (cal < 1'000'000) return hundredths(value);
  return fmt::format("{}.{}.{}", cal / 10'000'000, cal / 10'000 % 1000, cal % 10'000);
}

std::string os_version(double value) {
  const long long windows = whole(value);
  if (windows < 100'000'000) return three_part_version(value);
  return fmt::format("{}.{} build {}", windows / 100'000'000, windows / 1'000'000 % 100,
                     windows / 100 % 10'000);
}

struct Gauge {
  std::string_view phrase;  // With {} for the value.
  std::string (*format)(double);
  std::string_view owner = "this computer";
};

Gauge gauge_for(Figure figure) {
  constexpr std::string_view card = "this card";
  switch (figure) {
    case Figure::client_version:
    case Figure::client_version_on_mac:
      return {"BOINC {}", three_part_version};
    case Figure::client_version_with_several_cards:
      return {"BOINC {} to choose among several cards", three_part_version};
    case Figure::user_id:
      return {"user {}", plain};
    case Figure::cpus:
      return {"{} usable CPUs", plain};
    case Figure::os_version:
      return {"operating system version {}", os_version};
    case Figure::android_version:
      return {"Android {}", three_part_version};
    case Figure::libc_version:
      return {"libc {}", two_parts};
    case Figure::virtualbox_version:
      return {"VirtualBox {}", three_part_version};
    case Figure::boinc_distro_version:
      return {"version {} of BOINC's WSL distribution", plain};
    case Figure::gpu_memory:
    case Figure::opencl_memory:
      return {"{} of GPU memory", bytes, card};
    case Figure::gpu_available_memory:
      return {"{} of free GPU memory", bytes, card};
    case Figure::gpu_peak:
      return {"a peak speed of {}", gigaflops, card};
    case Figure::driver_version:
      return {"GPU driver {}", driver_version};
    case Figure::cuda_version:
      return {"CUDA {}", cuda_version};
    case Figure::compute_capability:
      return {"compute capability {}", two_parts, card};
    case Figure::cal_target:
      return {"CAL target {}", plain, card};
    case Figure::metal_support:
      return {"Metal {}", plain, card};
    case Figure::opencl_version:
      return {"OpenCL {}", two_parts};
    case Figure::opencl_driver_revision:
      return {"OpenCL driver {}", hundredths};
  }
  return {"{}", plain};
}

std::string_view trait_name(Trait trait) {
  switch (trait) {
    case Trait::opencl:
      return "OpenCL";
    case Trait::intel_opencl_cpu:
      return "Intel's OpenCL runtime for CPUs";
    case Trait::double_precision:
      return "double precision";
    case Trait::cuda:
      return "CUDA";
    case Trait::cuda_or_driver_version:
      return "a GPU driver that reports its version";
    case Trait::cal:
      return "a GPU driver with CAL";
    case Trait::ati_libraries:
      return "the ATI CAL libraries";
    case Trait::amd_libraries:
      return "the AMD CAL libraries";
    case Trait::virtualbox:
      return "a working VirtualBox";
    case Trait::vm_acceleration:
      return "hardware virtualisation (VT-x or AMD-V) to be turned on";
    case Trait::platform_64_bit:
      return "a 64-bit system";
    case Trait::docker_allowed:
      return "Docker, which dont_use_docker in cc_config.xml forbids";
    case Trait::docker:
      return "Docker or Podman";
    case Trait::wsl_allowed:
      return "WSL, which dont_use_wsl in cc_config.xml forbids";
    case Trait::wsl:
      return "a WSL distribution that BOINC may use";
    case Trait::gpu_in_wsl:
      return "the GPU to be usable from WSL";
  }
  return "";
}

struct Unmet {
  double found;

  std::string operator()(const needs::Within& need) const {
    if (need.figure == Figure::user_id) return "is reserved for another account";
    const Gauge gauge = gauge_for(need.figure);
    const bool too_high = found > need.most || need.least == 0;
    const std::string wanted =
        fmt::format(fmt::runtime(gauge.phrase), gauge.format(too_high ? need.most : need.least));
    return fmt::format("needs {}{}, {} {}", too_high ? "at most " : "", wanted, gauge.owner,
                       found == 0 ? "reports none" : "has " + gauge.format(found));
  }
  std::string operator()(const needs::Except& need) const {
    const Gauge gauge = gauge_for(need.figure);
    return "does not work with " +
           fmt::format(fmt::runtime(gauge.phrase), gauge.format(need.value));
  }
  std::string operator()(const needs::Has& need) const {
    return fmt::format("{} {}", need.wanted ? "needs" : "is for computers without",
                       trait_name(need.trait));
  }
  std::string operator()(const needs::CpuFeature& need) const {
    return "needs the CPU feature " + need.name;
  }
  std::string operator()(const needs::Matches& need) const {
    static constexpr std::array subjects{"a CPU vendor", "a CPU model", "an OS version"};
    return fmt::format(R"(needs {} that matches "{}")", subjects.at(number(need.text)),
                       need.pattern.source());
  }
  std::string operator()(const needs::Preference& need) const {
    return fmt::format(R"(needs the project preference {} to match "{}")", need.tag,
                       need.pattern.source());
  }
  std::string operator()(const needs::Luck& need) const {
    return fmt::format("is held back from {:.0f}% of requests, at random",
                       need.refusal_probability * 100);
  }
};

std::string_view processor_name(Processor processor) {
  static constexpr std::array names{"CPU",       "NVIDIA GPU", "AMD GPU",
                                    "Intel GPU", "Apple GPU",  "GPU"};
  return names.at(number(processor));
}

std::string some_gpu(Processor processor) {
  return processor == Processor::other ? "a type of GPU that this computer lacks"
                                       : fmt::format("an {}", processor_name(processor));
}

}  // namespace

const ReasonText& text_of(Reason reason) {
  static constexpr std::array texts{
#define REASON(name, title, wording, advice) ReasonText{#name, title, wording, advice},
#include "model/reasons.def"
#undef REASON
  };
  return texts.at(number(reason));
}

std::string_view why_not_assessed(const AppVersion& version, const Request& request) {
  if (std::ranges::count(request.platforms, version.platform) == 0)
    return "it is for another platform";
  if (version.deprecated) return "it is deprecated";
  return version.current ? "no job called for it" : "there is a newer one";
}

std::string three_part_version(double version) {
  const long long packed = whole(version);
  return fmt::format("{}.{}.{}", packed / 10000, packed / 100 % 100, packed % 100);
}

std::string resource_name(const Host& host, Resource resource) {
  const Processor processor = processor_of(host, resource);
  return processor == Processor::other ? gpu_of(host, resource)->type
                                       : std::string(processor_name(processor));
}

std::string describe(const Refusal& refusal) {
  const auto& [reason, needed, found, requirement, reservation] = refusal;
  if (reason == Reason::reserved && needed == 0)
    return fmt::format("is kept out by reservation {}", reservation);
  const auto processor =
      static_cast<Processor>(std::clamp<long long>(whole(needed), 0, number(Processor::other)));
  using fmt::arg;
  return fmt::format(
      fmt::runtime(text_of(reason).wording), arg("needed", needed), arg("found", found),
      arg("needed_kilo", needed / 1e3), arg("found_kilo", found / 1e3),
      arg("needed_bytes", bytes(needed)), arg("found_bytes", bytes(found)),
      arg("needed_time", duration(needed)), arg("found_time", duration(found)),
      arg("needed_version", three_part_version(needed)),
      arg("found_version", three_part_version(found)), arg("needed_hundredths", hundredths(needed)),
      arg("found_hundredths", hundredths(found)), arg("processor", processor_name(processor)),
      arg("some_gpu", some_gpu(processor)), arg("reservation", reservation),
      arg("unmet", requirement != nullptr ? std::visit(Unmet{found}, *requirement) : ""));
}

std::string_view title_of(std::string_view reason) {
  for (int index = 0; index <= number(Reason::no_jobs); ++index) {
    if (const ReasonText& text = text_of(static_cast<Reason>(index)); text.name == reason)
      return text.title;
  }
  if (reason == "unknown_key") return "Its account key is refused";
  return reason == "banned" ? "Blocked by the admin" : "For a reason that is not known here";
}

}  // namespace allot::observe
