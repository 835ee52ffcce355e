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

std::string describe_request(const Refusal& refusal) {
  switch (refusal.reason) {
    case Reason::sending_off:
      return "the project is not sending tasks at present";
    case Reason::server_disk:
      return "the project's server is short of disk space";
    case Reason::unsupported_platform:
      return "the project does not support this type of computer";
    case Reason::banned_system:
      return "the project does not support this operating system";
    case Reason::banned_cpu:
      return "the project does not support this type of CPU";
    case Reason::targeted_only:
      return "this account takes only jobs that are assigned to it, and there are none";
    case Reason::client_too_old:
      return fmt::format("needs BOINC {} or later, this computer has {}",
                         three_part_version(refusal.needed), three_part_version(refusal.found));
    case Reason::wrong_key:
      return "the project has changed its security key; remove the project and add it again";
    case Reason::too_soon:  // Clients look for the words "too recent".
      return fmt::format("the last request was too recent; please wait {:.0f} seconds",
                         refusal.needed - refusal.found);
    case Reason::resent_first:
      return "lost tasks were resent instead";
    case Reason::reply_limit:
      return fmt::format("the limit of {:.0f} tasks in one reply has been reached", refusal.needed);
    case Reason::user_task_limit:
      return fmt::format("your preferences limit this computer to {:.0f} tasks in progress",
                         refusal.needed);
    case Reason::in_progress_limit:
      return fmt::format("this computer has reached the limit of {:.0f} tasks in progress",
                         refusal.needed);
    case Reason::daily_quota:
      return fmt::format("this computer has reached its daily quota of {:.0f} tasks",
                         refusal.needed);
    case Reason::unproven_limit:
      return fmt::format("this computer is limited to {:.0f} tasks until it has returned a few",
                         refusal.needed);
    case Reason::new_account_limit:
      return fmt::format("this account is limited to {:.0f} tasks until one has been found valid",
                         refusal.needed);
    case Reason::failure_limit:
    case Reason::weak_card_limit:
      return fmt::format("tasks often fail on this computer, so it is limited to {:.0f} at a time",
                         refusal.needed);
    default:
      return "no tasks are available";
  }
}

std::string describe_node(const Refusal& refusal) {
  switch (refusal.reason) {
    case Reason::kept_for_other_host:
      return fmt::format(
          "has jobs that are kept for the next call of host {:.0f}, which suits them better",
          refusal.needed);
    case Reason::outranked:
      return fmt::format("has priority {:.0f}, and needs more than {:.0f} to preempt a task here",
                         refusal.found, refusal.needed);
    case Reason::reserved:
      if (refusal.needed == 0)
        return fmt::format("is kept out by reservation {}", refusal.reservation);
      return fmt::format("would run for {}, into reservation {}, which begins in {}",
                         duration(refusal.found), refusal.reservation, duration(refusal.needed));
    case Reason::cpus_promised:
      return "must wait: a suspended task gets the next free CPUs";
    case Reason::cpus_taken:
      return fmt::format("needs {:g} CPU(s) to start at once, and {:g} are idle", refusal.needed,
                         refusal.found);
    case Reason::memory_taken:
      return fmt::format("needs {} of memory to start at once, and the other tasks leave {}",
                         bytes(refusal.needed), bytes(refusal.found));
    case Reason::not_asked:
      return "is no preemptor, and so waits until the computer asks for work";
    case Reason::class_limit:
      return fmt::format("would use {:g} CPUs, and its class allows {:g}", refusal.needed,
                         refusal.found);
    default:
      return describe_request(refusal);
  }
}

std::string describe_job(const Refusal& refusal) {
  switch (refusal.reason) {
    case Reason::deadline:
      return fmt::format("would not meet the deadline: it is {} away, and this computer needs {}",
                         duration(refusal.found), duration(refusal.needed));
    case Reason::disk:
      return fmt::format("needs {} of disk space, BOINC may use {} more", bytes(refusal.needed),
                         bytes(refusal.found));
    case Reason::memory:
      return fmt::format("needs {} of memory (RAM), BOINC may use {}", bytes(refusal.needed),
                         bytes(refusal.found));
    case Reason::bandwidth:
      return fmt::format("needs a download bandwidth of {:.0f} kB/s, this computer has {:.0f}",
                         refusal.needed / 1e3, refusal.found / 1e3);
    case Reason::has_copy:
      return "has only further copies of jobs that you already had";
    case Reason::other_class:
      return "has jobs whose other copies went to a different type of computer";
    case Reason::needs_reliable_host:
      return "has urgent jobs, which need a computer with a run of prompt, valid results";
    case Reason::needs_quick_host:
      return "has urgent jobs, which need a computer that returns results sooner than most";
    case Reason::needs_credit:
      return "is only for computers that have already earned credit";
    case Reason::needs_trust:
      return "has jobs that are only for accounts that the project trusts";
    case Reason::needs_wrapper:
      return "has jobs that need a version with a newer wrapper";
    case Reason::keyword:
      return fmt::format("has jobs with keyword {:.0f}, which your preferences rule out",
                         refusal.needed);
    case Reason::other_owner:
      return "has jobs that belong to another account";
    case Reason::withheld:
      return "has jobs to which the project gives no share";
    case Reason::job_unneeded:
      return "is no longer needed";
    case Reason::processor_unwanted:
      return fmt::format("runs on the {}, which your project preferences turn off",
                         processor_name(static_cast<Processor>(whole(refusal.needed))));
    case Reason::app_unselected:
      return "is not among the apps selected in your project preferences";
    case Reason::beta:
      return "is in beta test, which your project preferences do not allow";
    default:
      return describe_node(refusal);
  }
}

}  // namespace

std::string_view name_of(Reason reason) {
  static constexpr std::array names{"sending_off",
                                    "server_disk",
                                    "unsupported_platform",
                                    "banned_system",
                                    "banned_cpu",
                                    "client_too_old",
                                    "wrong_key",
                                    "too_soon",
                                    "resent_first",
                                    "targeted_only",
                                    "reply_limit",
                                    "user_task_limit",
                                    "in_progress_limit",
                                    "daily_quota",
                                    "weak_card_limit",
                                    "failure_limit",
                                    "unproven_limit",
                                    "new_account_limit",
                                    "kept_for_other_host",
                                    "outranked",
                                    "reserved",
                                    "cpus_promised",
                                    "cpus_taken",
                                    "memory_taken",
                                    "not_asked",
                                    "class_limit",
                                    "deadline",
                                    "disk",
                                    "memory",
                                    "bandwidth",
                                    "has_copy",
                                    "other_class",
                                    "needs_reliable_host",
                                    "needs_quick_host",
                                    "needs_credit",
                                    "needs_trust",
                                    "job_unneeded",
                                    "processor_unwanted",
                                    "app_unselected",
                                    "beta",
                                    "keyword",
                                    "needs_64_bit",
                                    "requirement",
                                    "threads_unwanted",
                                    "client_too_new",
                                    "no_plan_class_support",
                                    "declared_too_old",
                                    "outside_job_range",
                                    "needs_wrapper",
                                    "other_version_pinned",
                                    "too_few_gpus",
                                    "no_such_gpu",
                                    "class_undefined",
                                    "unclassified",
                                    "no_variant",
                                    "not_declared",
                                    "no_version",
                                    "other_owner",
                                    "withheld",
                                    "no_jobs"};
  static_assert(names.size() == number(Reason::no_jobs) + 1);
  return names.at(number(reason));
}

std::string_view why_not_assessed(const AppVersion& version, const Request& request) {
  if (std::ranges::count(request.platforms, version.platform) == 0)
    return "it is for another platform";
  return version.newest ? "no job called for it" : "there is a newer one";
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
  switch (refusal.reason) {
    case Reason::needs_64_bit:
      return fmt::format("needs {} of memory, more than a 32-bit version can use",
                         bytes(refusal.needed));
    case Reason::requirement:
      return std::visit(Unmet{refusal.found}, *refusal.requirement);
    case Reason::threads_unwanted:
      return fmt::format("uses {:g} CPUs, your project preferences allow {:g}", refusal.needed,
                         refusal.found);
    case Reason::client_too_new:
      return fmt::format("needs BOINC {} or earlier, this computer has {}",
                         three_part_version(refusal.needed), three_part_version(refusal.found));
    case Reason::no_plan_class_support:
      return "needs a BOINC client that understands plan classes";
    case Reason::declared_too_old:
      return fmt::format("needs version {}, your app_info.xml has {}", hundredths(refusal.needed),
                         hundredths(refusal.found));
    case Reason::outside_job_range:
      return "has jobs that this computer's versions are not meant for";
    case Reason::other_version_pinned:
      return "has jobs that are tied to a version which this computer cannot run";
    case Reason::too_few_gpus:
      return fmt::format("needs {:g} GPUs for each task, this computer has {:g}", refusal.needed,
                         refusal.found);
    case Reason::no_such_gpu: {
      const auto processor = static_cast<Processor>(whole(refusal.needed));
      if (processor == Processor::other) return "needs a type of GPU that this computer lacks";
      return fmt::format("needs an {}", processor_name(processor));
    }
    case Reason::class_undefined:
      return "has a plan class that the project has not defined, or has defined wrongly";
    case Reason::unclassified:
      return "compares results between like computers, and has no class for this system and CPU";
    case Reason::no_variant:
      return "has container jobs with no variant for this type of computer and processor";
    case Reason::not_declared:
      return "has no usable version in your app_info.xml";
    case Reason::no_version:
      return "has no version for this type of computer and processor";
    default:
      return describe_job(refusal);
  }
}

}  // namespace allot::observe
