#pragma once

#include <string>
#include <vector>

#include "base/subprocess.h"
#include "config/project.h"
#include "db/core/connection.h"
#include "fleet/computer.h"

namespace allot::benchmark {

inline constexpr int most_versions = 20;

struct Setup {
  std::string config;  // Elements to add to config.xml.
  int jobs = 200'000;
  int unusable = 0;  // More jobs, ahead of those, that need more memory than any computer has.
  int hosts = 2000;
  int apps = 1;
  int versions = 1;  // Of each app.
  bool in_batches = false;
  bool with_outputs = false;
  bool spent = false;  // Each job has two copies, and the first account has returned one of them.
};

// How long each job takes on each of the testbed's computers.
inline constexpr double task_seconds = 1000;

// A throwaway project with its running database, and the computers that will call it.
class Testbed {
 public:
  explicit Testbed(const Setup& setup);

  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }
  [[nodiscard]] const config::Project& project() const { return project_; }
  [[nodiscard]] std::vector<fleet::Computer>& computers() { return computers_; }

  // Makes every computer, which must have called, a dedicated host under that many reservations.
  void dedicate(int reservations);

  // Since the database started. Reading these costs it next to nothing.
  struct Effort {
    double cpu_seconds = 0;
    double statements = 0;
    double rows_read = 0;
    double deadlocks = 0;
    double lock_waits = 0;
  };
  [[nodiscard]] Effort effort() const;

  // This one counts every result.
  struct Stock {
    double unsent = 0;
    double succeeded = 0;
    double lost_claims = 0;  // Servers store their counts once a second, so this one lags.
  };
  [[nodiscard]] Stock take_stock() const;

 private:
  void add_work(db::Connection& connection, const Setup& setup);
  void add_fleet(db::Connection& connection, int hosts);

  ScratchFolder folder_;
  config::Project project_;
  Process database_;
  std::vector<fleet::Computer> computers_;
};

}  // namespace allot::benchmark
