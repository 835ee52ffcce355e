// A project with its folder and a real database.
#pragma once

#include <memory>
#include <random>
#include <string>

#include "daemons/life_cycle.h"
#include "daemons/periodic_tasks.h"
#include "db/core/connection.h"
#include "fleet/computer.h"
#include "project/jobs/submission.h"
#include "project/sweeps/sweep.h"
#include "stack/mariadb.h"
#include "support/posted.h"
#include "support/scenario.h"

namespace allot::test {

// Adds elements to the config.xml in that folder.
void add_options(const fs::path& folder, const std::string& elements);

// Has the app "app" and nothing else. The process's one MariaDB is emptied for each.
class LiveProject {
 public:
  explicit LiveProject(const std::string& url = "http://127.0.0.1/example/");

  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

  // Gives config.xml one daemon, which is disabled unless `enabled`.
  void set_daemon(const std::string& command, bool enabled = false) const;

  // Adds elements to config.xml.
  void configure(const std::string& elements) const { add_options(folder(), elements); }

  // Removes the options that later ones override, of which `allot check` would warn.
  void drop_overridden_options() const;

  VersionId add_version(const std::string& plan_class = "", const std::string& app = "app",
                        const std::string& number = "1.00", const fs::path& program = {});

  // Each takes 1000 seconds at 1 GFLOPS. Results are called "<name>_<n>_<copy>".
  void submit(int count, const std::string& name = "job", int copies = 1,
              const std::string& app = "app");

  // Of a new user, and asking for one second of work.
  [[nodiscard]] fleet::Computer new_computer();

  // Each request goes to a new scheduler, as under CGI, unless keep_scheduler() was called.
  [[nodiscard]] fleet::Reply post(const std::string& body);
  fleet::Reply call(fleet::Computer& computer);
  void keep_scheduler();

  // Takes steps of the work at that time until it finds nothing. Returns what they logged.
  std::string run_work(const daemons::Work& work, TimePoint now);

  [[nodiscard]] db::Connection& database();
  void execute(const std::string& statement) { database().execute(db::Sql::trusted(statement)); }
  template <class T = double>
  [[nodiscard]] T query(const std::string& statement) {
    return database().value<T>(db::Sql::trusted(statement));
  }

  // For a scheduler.
  [[nodiscard]] std::uint64_t next_seed() { return seeds_(); }

  void stop_database();
  void start_database();

  [[nodiscard]] std::string log() const;

 private:
  ScratchFolder folder_;
  std::unique_ptr<db::Connection> connection_;
  std::unique_ptr<server::Instance> scheduler_;
  int users_ = 0;
  std::mt19937_64 seeds_;  // NOLINT(cert-msc*): a test must make the same draws in each run.
};

}  // namespace allot::test
