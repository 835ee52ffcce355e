#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fleet/reply.h"

namespace allot::fleet {

struct ReportedFile {
  std::string name;
  std::size_t size = 0;
  std::string md5;
};

struct FinishedTask {
  std::string name;
  int exit_status = 0;
  double elapsed = 100;
  std::string stderr_text = "done";
  std::vector<ReportedFile> files;  // If there are none, a success names a made-up one.
};

struct TaskProgress {
  double deadline = 0;
  double remaining = 1000;
  double cpus = 1;
};

// The scheduler's side of a BOINC client: it writes requests of the shape and length of real ones,
// and keeps what a client keeps between them. It computes nothing.
struct Computer {
  std::string key;
  std::int64_t id = 0;
  int sequence = 0;
  std::string name = "computer";  // Also makes its cross-project id.
  std::array<int, 3> client{7, 20, 5};
  std::vector<std::string> platforms{"x86_64-pc-linux-gnu"};
  std::string code_sign_key;

  int cpus = 4;
  double speed = 1e9;
  double memory = 16e9;
  double disk_free = 500e9;
  std::string vendor = "GenuineIntel";
  std::string model = "Intel(R) Core(TM) i5-8400 CPU @ 2.80GHz [Family 6 Model 158 Stepping 10]";
  std::string features = "fpu mmx sse sse2 pni ssse3 sse4_1 sse4_2 avx avx2 fma vmx";
  std::string os_name = "Linux Debian";
  std::string os_version = "Debian GNU/Linux 12 (bookworm) [6.1.0-18-amd64|libc 2.36]";

  double dcf = 1;
  double on_frac = 1;
  double active_frac = 1;
  double resource_share = 1;
  double buffer_days = 0;
  double seconds = 0;  // These three are the request for CPU work.
  double instances = 0;
  double busy = 0;

  // Written as they are, inside <host_info>, <coprocs>, <app_versions> and the request.
  std::string host_xml;
  std::string gpus_xml;
  std::string versions_xml;
  std::string extra_xml;

  std::vector<std::string> tasks;
  std::vector<FinishedTask> finished;

  // If it is obedient, it sends these once a reply has asked for them.
  std::map<std::string, TaskProgress> workload;
  bool obedient = false;
  bool asked_for_workload = false;

  [[nodiscard]] std::string request() const;

  // Takes the id, key, tasks and deadlines, forgets what is acknowledged, and counts the contact.
  void accept(const Reply& reply);

  // Turns every task into a report.
  void finish_all(int exit_status = 0, double elapsed = 100);
};

}  // namespace allot::fleet
