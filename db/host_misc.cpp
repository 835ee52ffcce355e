#include "db/host_misc.h"

#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace allot::db {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const Gpu& gpu) {
  static constexpr std::array names{"cpu", "nvidia", "amd", "intel", "apple", "other"};
  return {{"type", names.at(number(gpu.processor))},
          {"model", gpu.model},
          {"count", gpu.count},
          {"ram_mb", std::llround(std::min(gpu.memory / megabyte, 1e12))},
          {"driver_version", std::to_string(gpu.driver_version)},
          {"opencl_version", std::to_string(gpu.opencl ? gpu.opencl->version : 0)}};
}

}  // namespace

std::string host_misc(const Request& request) {
  const Host& host = request.host;
  const int client = request.client_version;
  Json misc{{"client_version",
             fmt::format("{}.{}.{}", client / 10000, client / 100 % 100, client % 100)}};
  for (const Gpu& gpu : host.gpus) {
    if (gpu.processor != Processor::other) misc["gpus"].push_back(describe(gpu));
  }
  if (!host.docker.empty()) misc["docker"] = {{"version", host.docker}, {"type", host.docker_type}};
  if (!host.virtualbox.empty()) {
    const bool able = contains(host.cpu_features, " vmx ") || contains(host.cpu_features, " svm ");
    misc["vbox"] = {{"version", host.virtualbox},
                    {"hw_accel", able},
                    {"hw_accel_enabled", !host.vm_extensions_disabled}};
  }
  if (request.refuses_docker) misc["config"]["dont_use_docker"] = true;
  if (request.refuses_wsl) misc["config"]["dont_use_wsl"] = true;
  return misc.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace allot::db
