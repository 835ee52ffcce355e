#include "wire/gpus.h"

#include <cmath>
#include <cstdlib>

#include "wire/fields.h"

namespace allot::wire {
namespace {

constexpr int most_cards = 64;
constexpr double most_plausible_peak = 1e15;
constexpr double least_plausible_peak = 1e6;
constexpr Flops default_peak{1e11};

int cores_per_multiprocessor(int capability) {
  const int major = capability / 100;
  if (major == 1) return 8;
  if (major == 2) return capability == 200 ? 32 : 48;
  if (major == 3) return 192;
  return capability == 600 || major == 7 || capability == 800 ? 64 : 128;
}

// Each of these fills in the maker's own fields, and returns the peak speed that they imply.
double read_nvidia(const xml::Element& section, int client, Gpu& gpu) {
  gpu.processor = Processor::nvidia;
  gpu.type = client < client_version(7, 0, 0) ? "CUDA" : "NVIDIA";
  gpu.memory = {amount(section["totalGlobalMem"])};
  gpu.driver_version = integer(section["drvVersion"]);
  gpu.has_cuda = !section["have_cuda"] || section["have_cuda"].flag();
  gpu.cuda_version = integer(section["cudaVersion"]);
  gpu.compute_capability =
      (100 * integer(section["major"], 0, 9999)) + integer(section["minor"], 0, 99);
  gpu.double_precision = gpu.compute_capability >= 103;
  return 1e3 * amount(section["clockRate"]) * amount(section["multiProcessorCount"]) *
         cores_per_multiprocessor(gpu.compute_capability) * (gpu.compute_capability < 200 ? 3 : 2);
}

double read_amd(const xml::Element& section, Gpu& gpu) {
  gpu.processor = Processor::amd;
  gpu.type = "ATI";
  gpu.memory = megabyte * amount(section["localRAM"]);
  const auto cal = dotted_numbers(line(section["CALVersion"]));
  gpu.has_cal = section["have_cal"] ? section["have_cal"].flag() : !cal.empty();
  if (gpu.has_cal && cal.size() >= 3 && cal[0] < 200 && cal[1] < 1000 && cal[2] < 10000) {
    gpu.driver_version = (10'000'000 * cal[0]) + (10'000 * cal[1]) + cal[2];
  }
  gpu.cal_target = integer(section["target"]);
  gpu.ati_libraries = section["atirt_detected"].flag();
  gpu.amd_libraries = section["amdrt_detected"].flag();
  gpu.double_precision = section["doublePrecision"].flag();
  return amount(section["numberOfSIMD"]) * amount(section["wavefrontSize"]) * 5 * 1e6 *
         amount(section["engineClock"]);
}

double read_maker(const xml::Element& section, int client, Gpu& gpu) {
  const std::string_view name = section.name();
  if (name == "coproc_cuda") return read_nvidia(section, client, gpu);
  if (name == "coproc_ati") return read_amd(section, gpu);
  if (name == "coproc_intel_gpu") {
    gpu.processor = Processor::intel;
    gpu.type = "intel_gpu";
  } else if (name == "coproc_apple_gpu") {
    gpu.processor = Processor::apple;
    gpu.type = "apple_gpu";
    gpu.model = line(section["model"]);
    gpu.metal_support = integer(section["metal_support"]);
  } else if (name == "coproc") {
    gpu.model = gpu.type = line(section["type"]);
    // Before 7.25 each Apple model came as a type of its own.
    if (gpu.type.starts_with("Apple ")) gpu.processor = Processor::apple;
  }
  return 0;
}

Flops choose_peak(const xml::Element& section, double implied) {
  const double per_unit = section.name() == "coproc_ati" ? 80 : 8;
  const xml::Element device = section["coproc_opencl"];
  if (implied == 0) {
    implied = amount(device["max_compute_units"]) * per_unit * 1e6 *
              amount(device["max_clock_frequency"]);
  }
  for (const double peak : {amount(section["peak_flops"]), implied}) {
    if (peak >= least_plausible_peak && peak <= most_plausible_peak) return {peak};
  }
  return default_peak;
}

Gpu read_gpu(const xml::Element& section, int client) {
  Gpu gpu{.model = line(section["name"]), .count = integer(section["count"], 0, most_cards)};
  gpu.peak = choose_peak(section, read_maker(section, client, gpu));

  const xml::Element flag = section["have_opencl"];
  if (const xml::Element device = section["coproc_opencl"]; flag ? flag.flag() : bool(device)) {
    gpu.opencl = read_opencl(device);
    // Old clients report at most 4 GB through CUDA, and the true size through OpenCL.
    gpu.memory = std::max(gpu.memory, gpu.opencl->memory);
    gpu.double_precision = gpu.double_precision || gpu.opencl->double_precision;
  }
  const Bytes available{amount(section["available_ram"])};
  gpu.available_memory = available.value > 0 ? available : gpu.memory;
  if (gpu.memory.value == 0) gpu.memory = available;
  return gpu;
}

}  // namespace

OpenCl read_opencl(const xml::Element& device) {
  OpenCl result{.double_precision = amount(device["double_fp_config"]) > 0,
                .memory = {amount(device["global_mem_size"])}};
  result.name = line(device["name"]);
  result.vendor = line(device["vendor"]);
  result.version_text = line(device["opencl_device_version"]);
  result.driver_text = line(device["opencl_driver_version"]);
  const std::string& text = result.version_text;
  if (const auto parts = dotted_numbers(after(text, "OpenCL "));
      parts.size() >= 2 && parts[0] < 100 && parts[1] < 100) {
    result.version = (100 * parts[0]) + parts[1];
  }
  // "OpenCL 1.2 AMD-APP (1800.11)" is revision 180011.
  if (const auto open = text.rfind('('); open != std::string::npos) {
    const double revision = std::strtod(&text[open + 1], nullptr);
    if (revision > 0 && revision < 1e7) {
      result.driver_revision = static_cast<int>(std::lround(revision * 100));
    }
  }
  return result;
}

std::optional<Resource> resource_named(std::string_view type, const Host& host) {
  const bool nvidia = type == "CUDA" || type == "NVIDIA";
  for (std::size_t i = 0; i < host.gpus.size(); ++i) {
    const Gpu& gpu = host.gpus[i];
    if (gpu.type == type || (nvidia && gpu.processor == Processor::nvidia)) return i + 1;
  }
  return std::nullopt;
}

void read_gpus(const xml::Element& coprocs, Request& request) {
  std::vector<Gpu>& gpus = request.host.gpus;
  const std::vector<xml::Element> sections = coprocs.children();
  limits::coprocessors.check(sections.size());
  for (const xml::Element& section : sections) {
    Gpu gpu = read_gpu(section, request.client_version);
    if (gpu.type.empty() || gpu.count == 0) continue;
    const Demand wanted = demand(section["req_secs"], section["req_instances"],
                                 section["estimated_delay"], request.demands[cpu_resource].busy);
    // Other makers' cards come one to a section.
    if (const auto same = resource_named(gpu.type, request.host)) {
      gpus[*same - 1].count = std::min(gpus[*same - 1].count + gpu.count, most_cards);
      Demand& all = request.demands[*same];
      all.seconds = std::min(all.seconds + wanted.seconds, largest_demand.seconds);
      all.instances = std::min(all.instances + wanted.instances, largest_demand.instances);
    } else {
      limits::coprocessor_types.check(gpus.size() + 1);
      gpus.push_back(std::move(gpu));
      request.demands.push_back(wanted);
    }
  }
}

}  // namespace allot::wire
