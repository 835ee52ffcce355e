// A computer as it describes itself. Every figure is finite and within sane bounds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/units.h"

namespace allot {

enum class Processor : std::uint8_t { cpu, nvidia, amd, intel, apple, other };

struct OpenCl {
  int version = 0;          // 100 * major + minor; 0 if unknown.
  int driver_revision = 0;  // Times 100.
  bool double_precision = false;
  Bytes memory;
  std::string name;  // These four are only shown.
  std::string vendor;
  std::string version_text;
  std::string driver_text;
};

// One maker's cards. The client describes only the best of them, and says how many it uses.
struct Gpu {
  Processor processor = Processor::other;
  std::string type;  // What this client calls the resource: "NVIDIA", "CUDA", "Adreno 640".
  std::string model;
  int count = 1;
  Flops peak;  // Of one card.
  Bytes memory;
  Bytes available_memory;
  int driver_version = 0;  // NVIDIA: 100 * major + minor. CAL a.b.c: 10^7 a + 10^4 b + c.
  bool double_precision = false;
  std::optional<OpenCl> opencl;

  bool has_cuda = false;
  int cuda_version = 0;
  int compute_capability = 0;  // 100 * major + minor.

  bool has_cal = false;
  int cal_target = 0;
  bool ati_libraries = false;
  bool amd_libraries = false;

  int metal_support = 0;
};

struct OpenClCpu {
  std::string vendor;
  OpenCl device;
};

struct WslGpu {
  std::string name;
  bool has_cuda = false;
  bool has_opencl = false;
};

struct WslDistro {
  std::string name;
  int boinc_version = 0;  // Of the distribution that BOINC installs; 0 for any other.
  int libc_version = 0;
  bool has_docker = false;
  std::vector<WslGpu> gpus;
  std::string docker;
  int docker_type = 0;
};

// The numbers that plan classes compare, read out of free text. 0 means unreadable.
struct SoftwareVersions {
  double os = 0;
  int android = 0;
  int libc = 0;
  int virtualbox = 0;
};

// Shares of wall-clock time, each within 0 to 1.
struct Uptime {
  double on = 1;
  double active = 1;
  double gpu_active = 1;
  double network_active = 1;
  double connected = 0;
};

struct Disk {
  Bytes total;
  Bytes free;
  Bytes used_by_boinc;
  Bytes used_by_project;
};

// The texts of a `host` row: as the client sent them, and no longer than their columns.
struct HostLabels {
  std::string name;
  std::string address;
  std::string product;
  std::string cpu_vendor;
  std::string cpu_model;
  std::string os_name;
  std::string os_version;
};

// Its own texts are whole, and valid UTF-8.
struct Host {
  std::string name;
  std::string address;
  std::string cpid;
  HostLabels labels;
  int timezone = 0;

  int cpus = 1;
  std::string cpu_vendor;
  std::string cpu_model;
  std::string cpu_features;  // Lower-case words with a blank before and after each.
  Flops cpu_speed{1e9};      // The benchmark, for one CPU.
  double integer_speed = 0;
  double memory_bandwidth = 0;
  bool vm_extensions_disabled = false;

  Bytes memory;
  Bytes cache;
  Bytes swap;
  Disk disk;
  double upload_rate = 0;
  double download_rate = 0;
  Uptime uptime;

  std::string os_name;
  std::string os_version;
  std::string virtualbox;
  std::string docker;
  int docker_type = 0;
  SoftwareVersions versions;

  std::vector<Gpu> gpus;
  std::vector<OpenClCpu> opencl_cpus;
  std::vector<WslDistro> wsl_distros;  // Only those that the owner lets BOINC use.
};

// Names what a host asks work for: 0 is its CPUs, and n is `gpus[n - 1]`.
using Resource = std::size_t;
inline constexpr Resource cpu_resource = 0;

inline const Gpu* gpu_of(const Host& host, Resource resource) {
  return resource == cpu_resource ? nullptr : &host.gpus.at(resource - 1);
}

inline Processor processor_of(const Host& host, Resource resource) {
  return resource == cpu_resource ? Processor::cpu : host.gpus.at(resource - 1).processor;
}

}  // namespace allot
