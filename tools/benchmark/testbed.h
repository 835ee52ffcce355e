#pragma once

#include <deque>
#include <string>
#include <vector>

#include "config/project.h"
#include "db/admin.h"
#include "fleet/computer.h"
#include "stack/network.h"
#include "stack/process.h"

namespace allot::benchmark {

struct Setup {
  fs::path scheduler;
  int processes = 1;
  std::vector<std::string> helper;  // A daemon that the scheduler needs, with its arguments.
  std::string config;               // Elements to add to config.xml.
  int jobs = 200'000;
  int hosts = 2000;
};

// How long each job takes on each of the testbed's computers.
inline constexpr double task_seconds = 1000;

// A throwaway project with its database and a FastCGI scheduler, all running.
class Testbed {
 public:
  explicit Testbed(const Setup& setup);
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;
  ~Testbed();

  [[nodiscard]] int port() const { return listener_.port; }
  [[nodiscard]] std::vector<fleet::Computer>& computers() { return computers_; }

  // Makes every computer, which must have called, a dedicated host under that many reservations.
  void dedicate(int reservations);

  struct Meters {
    double scheduler_cpu = 0;  // Seconds, the helper's included.
    double database_cpu = 0;
    double peak_memory = 0;  // Bytes, summed over the scheduler's processes.
  };
  [[nodiscard]] Meters read_meters() const;
  [[nodiscard]] db::AppProgress progress() const;

 private:
  void populate(const Setup& setup);

  stack::ScratchFolder folder_;
  config::Project project_;
  stack::Process database_;
  stack::Listener listener_;
  std::deque<stack::Process> servers_;
  stack::Process* helper_ = nullptr;
  std::vector<fleet::Computer> computers_;
};

}  // namespace allot::benchmark
