#include "db/stock/host_misc.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace allot::db {
namespace {

using Json = nlohmann::ordered_json;

long long megabytes_of(const Gpu& gpu) {
  return static_cast<long long>(std::min(gpu.memory / megabyte, 1e12));
}

int opencl_of(const Gpu& gpu) { return gpu.opencl ? gpu.opencl->version : 0; }

// The device by which the web pages show a card that has no interface of its maker's own.
const OpenCl* shown_device(const Gpu& gpu) {
  const bool shown = gpu.processor == Processor::intel || gpu.processor == Processor::other;
  return shown && gpu.opencl ? &*gpu.opencl : nullptr;
}

const std::string& model_of(const Gpu& gpu) {
  const OpenCl* device = shown_device(gpu);
  return device != nullptr ? device->name : gpu.model;
}

std::string driver_of(const Gpu& gpu) {
  if (const OpenCl* device = shown_device(gpu)) {
    return gpu.processor == Processor::intel ? device->driver_text : device->version_text;
  }
  const int version = gpu.driver_version;
  if (gpu.processor == Processor::nvidia) return std::to_string(version);
  if (gpu.processor == Processor::apple) return std::to_string(gpu.metal_support);
  return version == 0 ? ""
                      : fmt::format("{}.{}.{}", version / 10'000'000, version / 10'000 % 1000,
                                    version % 10'000);
}

Json describe(const Gpu& gpu) {
  static constexpr std::array names{"cpu", "nvidia", "amd", "intel", "apple", "other"};
  return {
      {"type", gpu.processor == Processor::other && gpu.opencl ? gpu.opencl->vendor
                                                               : names.at(number(gpu.processor))},
      {"model", model_of(gpu)},
      {"count", gpu.count},
      {"ram_mb", megabytes_of(gpu)},
      {"driver_version", driver_of(gpu)},
      {"opencl_version", std::to_string(opencl_of(gpu))}};
}

std::string client_of(const Request& request) {
  const int client = request.client_version;
  return fmt::format("{}.{}.{}", client / 10000, client / 100 % 100, client % 100);
}

// On Windows it is a WSL distribution's. Elsewhere there is no name.
WslDistro engine_of(const Host& host) {
  const auto distro = std::ranges::find_if(host.wsl_distros, &WslDistro::has_docker);
  return distro != host.wsl_distros.end()
             ? *distro
             : WslDistro{.docker = host.docker, .docker_type = host.docker_type};
}

bool can_accelerate(const Host& host) {
  return contains(host.cpu_features, " vmx ") || contains(host.cpu_features, " svm ");
}

// A host's text must not open a group or a field of its own.
std::string as_field(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '[' || c == ']' || c == '|'; }, ' ');
  return text;
}

}  // namespace

std::string host_misc(const Request& request) {
  const Host& host = request.host;
  Json misc{{"client_version", client_of(request)}};
  for (const Gpu& gpu : host.gpus) {
    if (gpu.processor != Processor::other || gpu.opencl) misc["gpus"].push_back(describe(gpu));
  }
  if (const WslDistro engine = engine_of(host); !engine.docker.empty()) {
    Json& docker = misc["docker"] = {{"version", engine.docker}, {"type", engine.docker_type}};
    if (!engine.name.empty()) docker["wsl_distro"] = engine.name;
    if (engine.boinc_version > 0) docker["boinc_buda_runner_version"] = engine.boinc_version;
  }
  if (!host.virtualbox.empty()) {
    misc["vbox"] = {{"version", host.virtualbox},
                    {"hw_accel", can_accelerate(host)},
                    {"hw_accel_enabled", !host.vm_extensions_disabled}};
  }
  if (request.refuses_docker || request.refuses_wsl) {
    misc["config"] = {{"dont_use_docker", request.refuses_docker},
                      {"dont_use_wsl", request.refuses_wsl}};
  }
  return misc.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string host_serial_number(const Request& request) {
  const Host& host = request.host;
  std::string text = fmt::format("[BOINC|{}{}{}]", client_of(request),
                                 request.brand.empty() ? "" : "|", as_field(request.brand));
  for (const Gpu& gpu : host.gpus) {
    static constexpr std::array names{"CPU", "CUDA", "CAL", "INTEL", "apple_gpu", "opencl_gpu"};
    text += fmt::format("[{}|{}|{}|{}MB|{}{}]", names.at(number(gpu.processor)),
                        as_field(model_of(gpu)), gpu.count, megabytes_of(gpu),
                        gpu.processor == Processor::other ? "" : as_field(driver_of(gpu)) + '|',
                        opencl_of(gpu));
  }
  if (!host.virtualbox.empty()) {
    text += fmt::format("[vbox|{}|{:d}|{:d}]", as_field(host.virtualbox), can_accelerate(host),
                        !host.vm_extensions_disabled);
  }
  if (const WslDistro engine = engine_of(host); !engine.docker.empty())
    text += fmt::format("[docker|{}|{}]", as_field(engine.docker), engine.docker_type);
  if (request.refuses_docker) text += "[dont_use_docker]";
  if (request.refuses_wsl) text += "[dont_use_wsl]";
  return valid_utf8(std::string(head(text, 254)));
}

std::string first_gpu_model(std::string_view description) {
  const Json misc = Json::parse(description, nullptr, false);
  if (const Json::json_pointer model("/gpus/0/model"); misc.contains(model))
    return misc[model].is_string() ? misc[model].get<std::string>() : "";
  for (const std::string_view group :
       {"[CUDA|", "[CAL|", "[INTEL|", "[apple_gpu|", "[opencl_gpu|"}) {
    if (const std::string_view rest = after(description, group); !rest.empty())
      return std::string(rest.substr(0, rest.find('|')));
  }
  return "";
}

}  // namespace allot::db
