#include "wire/host.h"

#include "wire/fields.h"
#include "wire/gpus.h"

namespace allot::wire {
namespace {

// "a.b.c" as 10000a + 100b + c, or 0 if it has fewer than `parts_needed` parts.
int pack(std::string_view text, std::size_t parts_needed) {
  std::vector<int> parts = dotted_numbers(text);
  if (parts.size() < parts_needed || parts[0] > 9999) return 0;
  parts.resize(3);
  return (parts[0] * 10000) + (std::min(parts[1], 9999) * 100) + std::min(parts[2], 9999);
}

int libc_number(std::string_view text) { return pack(text, 2) / 100; }

double os_number(std::string_view name, std::string_view version) {
  if (contains(name, "Windows")) {
    const auto parts = dotted_numbers(version.substr(version.rfind('(') + 1));
    if (parts.size() < 4) return 0;
    return (1e8 * parts[0]) + (1e6 * parts[1]) + (100.0 * parts[2]) + parts[3];
  }
  // Linux clients put the distribution first and the kernel in brackets.
  if (contains(name, "Linux")) return pack(version.substr(version.find('[') + 1), 3);
  return contains(name, "Darwin") || contains(name, "Android") ? pack(version, 3) : 0;
}

SoftwareVersions read_versions(const Host& host) {
  const bool android = lower(host.os_name) == "android";
  return {.os = os_number(host.os_name, host.os_version),
          .android = android ? pack(after(host.os_version, "(Android "), 1) : 0,
          .libc = libc_number(after(host.os_version, "libc ")),
          .virtualbox = contains(host.virtualbox, "unusable") ? 0 : pack(host.virtualbox, 3)};
}

// Old clients list the features in brackets at the end of the model.
std::string read_features(const xml::Element& info, std::string_view model) {
  const std::string listed = info["p_features"].text();
  limits::feature_bytes.check(listed.size());
  const std::string text =
      lower(listed + ' ' + std::string(model.substr(std::min(model.rfind('['), model.size()))));
  std::string features = " ";
  for (const std::string_view word : split(text, " \t\r\n[]")) (features += word) += ' ';
  return features;
}

// A figure that is there and makes no sense is taken for that of a modest computer.
Bytes size_in(const xml::Element& element, Bytes modest) {
  return {amount(element, element ? modest.value : 0)};
}

Uptime read_uptime(const xml::Element& stats) {
  const double active = amount(stats["active_frac"], 1, 1);
  return {.on = amount(stats["on_frac"], 1, 1),
          .active = active,
          .gpu_active = amount(stats["gpu_active_frac"], active, 1),
          .network_active = amount(stats["cpu_and_network_available_frac"], active, 1),
          .connected = std::clamp(stats["connected_frac"].number().value_or(0), -1.0, 1.0)};
}

std::vector<WslDistro> read_distros(const xml::Element& wsl) {
  std::vector<WslDistro> distros;
  for (const xml::Element& element : limits::distros.of(wsl, "distro")) {
    if (element["disallowed"].flag()) continue;
    WslDistro distro{.name = line(element["distro_name"]),
                     .libc_version = libc_number(line(element["libc_version"])),
                     .has_docker = !element["docker_version"].text().empty(),
                     .docker = line(element["docker_version"]),
                     .docker_type = integer(element["docker_type"])};
    if (distro.name == "boinc-buda-runner")
      distro.boinc_version = integer(element["distro_version"]);
    for (const xml::Element& gpu : limits::distro_gpus.of(element, "wsl_gpu")) {
      distro.gpus.push_back({line(gpu["name"]), gpu["has_cuda"].flag(), gpu["has_opencl"].flag()});
    }
    distros.push_back(std::move(distro));
  }
  return distros;
}

void read_cpu(const xml::Element& info, Host& host) {
  host.cpus = integer(info["p_ncpus"], 1, 65536);
  host.cpu_vendor = line(info["p_vendor"]);
  host.cpu_model = line(info["p_model"]);
  host.cpu_features = read_features(info, host.cpu_model);
  if (const double speed = amount(info["p_fpops"]); speed >= 1e3 && speed <= 1e14) {
    host.cpu_speed = {speed};
  }
  host.integer_speed = amount(info["p_iops"]);
  host.memory_bandwidth = amount(info["p_membw"]);
  host.vm_extensions_disabled = info["p_vm_extensions_disabled"].flag();
  for (const xml::Element& platform : limits::opencl_cpus.of(info, "opencl_cpu_prop")) {
    host.opencl_cpus.push_back(
        {lower(line(platform["platform_vendor"])), read_opencl(platform["opencl_cpu_info"])});
  }
}

}  // namespace

Host read_host(const xml::Element& request) {
  const xml::Element info = request["host_info"];
  const xml::Element usage = request["disk_usage"];
  Host host{.name = valid_utf8(label(info["domain_name"])),
            .address = valid_utf8(label(info["ip_addr"])),
            .cpid = line(info["host_cpid"]),
            .labels = {label(info["domain_name"]), label(info["ip_addr"]),
                       label(info["product_name"]), label(info["p_vendor"]), label(info["p_model"]),
                       label(info["os_name"]), label(info["os_version"])},
            .timezone = integer(info["timezone"], -86400, 86400),
            .memory = size_in(info["m_nbytes"], gigabyte * 2),
            .cache = {amount(info["m_cache"])},
            .swap = {amount(info["m_swap"])},
            .disk = {.total = size_in(info["d_total"], gigabyte * 100),
                     .free = size_in(info["d_free"], gigabyte * 10),
                     .used_by_boinc = {amount(usage["d_boinc_used_total"])},
                     .used_by_project = {amount(usage["d_boinc_used_project"])}},
            .upload_rate = amount(request["net_stats"]["bwup"]),
            .download_rate = amount(request["net_stats"]["bwdown"]),
            .uptime = read_uptime(request["time_stats"]),
            .os_name = line(info["os_name"]),
            .os_version = line(info["os_version"]),
            .virtualbox = line(info["virtualbox_version"]),
            .docker = line(info["docker_version"]),
            .docker_type = integer(info["docker_type"]),
            .wsl_distros = read_distros(info["wsl"])};
  read_cpu(info, host);
  host.versions = read_versions(host);
  return host;
}

}  // namespace allot::wire
