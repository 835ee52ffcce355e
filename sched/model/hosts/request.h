// One scheduler request, cleaned: every number is finite and bounded.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/hosts/host.h"
#include "model/hosts/preferences.h"
#include "model/units.h"

namespace allot {

// What the client wants for one resource.
struct Demand {
  InstanceSeconds seconds;  // Of wall-clock time, so availability is not yet taken out.
  Instances instances;      // To occupy at once.
  Seconds busy{};           // How long tasks in deadline trouble hold every instance.

  // The tolerance keeps rounding from costing a whole extra task.
  [[nodiscard]] bool open() const { return seconds.value > 1e-6 || instances.value > 1e-6; }
};

// A finished task.
struct Report {
  std::string name;
  int client_state = 0;
  int exit_status = 0;
  int version_number = 0;
  Seconds cpu_time{};
  Seconds elapsed{};
  Bytes peak_memory;
  Bytes peak_swap;
  Bytes peak_disk;
  std::string stderr_text;
  std::string output_files;          // <file_info> elements, as the validator reads them.
  int program_status = 0;            // Of a failure that the wrapper has passed off as a success.
  bool has_cpus_of_its_job = false;  // And not those of its version.
};

// An app version that the client has. Under the anonymous platform these are all it can run.
struct DeclaredVersion {
  std::string app;
  std::string platform;
  std::string plan_class;
  int number = 0;
  std::optional<Resource> resource = cpu_resource;  // Nothing if it names a GPU the host lacks.
  Instances cpus{1};
  Instances gpus;
  Flops speed;
};

// A task of this project that the client holds and is not reporting.
struct ListedTask {
  std::string name;
  std::optional<std::size_t> version;  // Into Request::versions.
  std::string plan_class;
};

// An unfinished task of any project.
struct QueuedTask {
  Resource resource = cpu_resource;
  Instances instances{1};
  Seconds remaining{};  // Computing time.
  TimePoint deadline;
  std::string name;
};

struct Trickle {
  std::string variety;
  std::string body;
};

struct Request {
  std::string authenticator;
  HostId host_id{};
  int sequence = 0;
  int client_version = 0;
  std::vector<std::string> platforms;  // The primary one first; never empty.
  bool understands_plan_classes = true;
  bool multiple_clients = false;
  bool refuses_docker = false;
  bool refuses_wsl = false;
  std::string code_sign_key;
  std::string cross_project_id;
  std::string brand;
  bool refuses_work = false;  // "No new tasks" is on.

  Host host;
  bool describes_host = true;   // A forwarded trickle message does not.
  std::vector<Demand> demands;  // By Resource.
  double dcf = 1;               // The client's duration correction factor for this project.
  double resource_share = 1;    // This project's part of the host, 0 to 1.

  PreferencesDocument working_preferences;  // In force on the host, with its overrides.
  PreferencesDocument preferences;          // As last edited on some project's web site.
  std::string preferences_owner;            // MD5 of that account's e-mail address.

  std::vector<Report> reports;
  std::vector<Trickle> trickles;
  std::vector<DeclaredVersion> versions;
  std::optional<std::vector<ListedTask>> tasks;  // Nothing if the client gave no list.
  bool has_workload = false;
  std::vector<QueuedTask> workload;  // Only if the last reply asked for it.
  std::vector<std::string> files;    // The sticky ones that it holds.
  Keywords keywords;
  std::optional<std::string> time_stats_log;

  [[nodiscard]] bool anonymous() const { return platforms.front() == "anonymous"; }
  [[nodiscard]] bool wants_work() const { return std::ranges::any_of(demands, &Demand::open); }
};

}  // namespace allot
