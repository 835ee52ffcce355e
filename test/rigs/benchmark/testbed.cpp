#include "benchmark/testbed.h"

#include <array>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.h"
#include "db/reports/counters.h"
#include "db/stock/admin.h"
#include "project/accounts/users.h"
#include "project/apps/apps.h"
#include "project/init.h"
#include "project/jobs/submission.h"
#include "project/sweeps/sweep.h"
#include "stack/mariadb.h"
#include "stack/network.h"

namespace allot::benchmark {
namespace {

constexpr int hosts_per_user = 2;

// An app's versions are the first so many pairs of these.
constexpr std::array plan_classes{"", "sse3", "mt", "cuda_fermi", "opencl_nvidia_101"};
constexpr std::array platforms{"x86_64-pc-linux-gnu", "i686-pc-linux-gnu", "windows_x86_64",
                               "x86_64-apple-darwin"};
static_assert(plan_classes.size() * platforms.size() == most_versions);

config::Project make_project(const fs::path& directory, const Setup& setup) {
  project::create_folder(directory, project::MasterUrl("http://127.0.0.1/"), "Benchmark",
                         stack::free_port());
  // The last of a repeated option counts. Only a scheduler with a feeder uses the key.
  const std::string options = fmt::format(
      "<min_sendwork_interval>0</min_sendwork_interval>\n<daily_result_quota>100000"
      "</daily_result_quota>\n<shmem_key>{}</shmem_key>\n<allot_db_timeout>300</"
      "allot_db_timeout>\n{}\n</config>",
      0x11000000 + getpid(), setup.config);
  write_file(directory / "config.xml",
             replace_all(read_file(directory / "config.xml"), "</config>", options));
  fs::create_directories(config::log_directory(directory));
  return config::load_project(directory);
}

std::string app_name(int number) { return number == 0 ? "app" : fmt::format("app{}", number); }

}  // namespace

Testbed::Testbed(const Setup& setup)
    : project_(make_project(folder_.path(), setup)),
      database_(stack::start(
          {.folder = folder_.path() / project::private_database_folder,
           .log = folder_.path() / "mariadb.out",
           .login = project_.options.database,
           .options = {"--innodb-buffer-pool-size=4G", "--innodb-log-file-size=1G"}})) {
  db::Connection connection(project_.options.database, Seconds{600});
  project::prepare_database(connection);
  add_work(connection, setup);
  add_fleet(connection, setup.hosts);
  db::refresh_index_statistics(connection);
}

void Testbed::add_work(db::Connection& connection, const Setup& setup) {
  const fs::path file = folder_.path() / "data";
  write_file(file, "Serves as the program and as its input.\n");
  for (int number = 0; number < setup.apps; ++number) {
    const std::string app = app_name(number);
    project::add_app(connection, {.name = app});
    for (std::size_t i = 0; std::cmp_less(i, setup.versions); ++i) {
      project::add_version(connection, project_,
                           {.app = app,
                            .version = "1.00",
                            .platform = platforms.at(i / plan_classes.size()),
                            .plan_class = plan_classes.at(i % plan_classes.size()),
                            .files = {file}});
    }
    const auto submit = [&](const std::string& name, int in_all, Bytes memory) {
      const auto count = static_cast<std::size_t>((in_all + number) / setup.apps);
      if (count == 0) return;
      project::submit(connection, project_,
                      {.app = app,
                       .job_name = app + name,
                       .batch = setup.in_batches ? std::optional(app + name) : std::nullopt,
                       .jobs = project::jobs_of({.count = count}),
                       .shared_inputs = {{file, file.filename()}},
                       .outputs = std::vector<std::string>(setup.with_outputs ? 1 : 0, "out"),
                       .figures = {.estimate = task_seconds * fleet::Computer{}.speed,
                                   .memory = memory.value,
                                   .copies = setup.spent ? 2 : 1}});
    };
    submit("_huge", setup.unusable, Bytes{10 * fleet::Computer{}.memory});
    submit("_job", setup.jobs, Bytes{5e8});
  }
  if (!setup.spent) return;
  connection.execute(
      db::Sql("UPDATE result SET server_state = {}, outcome = {}, hostid = 1, userid = 1"
              " WHERE RIGHT(name, 2) = '_0'",
              ServerState::over, Outcome::success));
}

void Testbed::add_fleet(db::Connection& connection, int hosts) {
  // A modern CPU's list of features is about a kilobyte long.
  fleet::Computer computer{.platforms = {platforms[0], platforms[1]}, .cpus = 16};
  for (int i = 0; i < 100; ++i) computer.features += fmt::format(" feature{}", i);
  db::Transaction transaction(connection);
  for (int i = 0; i < hosts; ++i) {
    if (i % hosts_per_user == 0) {
      computer.key =
          project::add_user(connection, fmt::format("{}@example.org", i), "").authenticator;
    }
    computer.name = fmt::format("host{}", i);
    computer.memory = fleet::Computer{}.memory + i * megabyte.value / 16;  // No two are alike.
    computers_.push_back(computer);
  }
  transaction.commit();
}

// Reservations are placed once in a poll interval. With one of a second, that comes about as often
// per poll as with hosts that wait for their turn.
void Testbed::dedicate(int reservations) {
  std::string text = "PREEMPTPOLICY SUSPEND\nRMPOLLINTERVAL 1\n";
  for (fleet::Computer& computer : computers_) {
    text += fmt::format("NODECFG[{}]\n", computer.id);
    computer.obedient = true;
  }
  const int cpus_each = computers_.at(0).cpus * static_cast<int>(computers_.size()) / reservations;
  for (int i = 0; i < reservations; ++i) {
    text += fmt::format("SRCFG[r{}] TASKCOUNT={} RESOURCES=PROCS:1 FLAGS=SPACEFLEX CLASSLIST=app\n",
                        i, std::max(1, cpus_each));
  }
  write_file(folder_.path() / config::reservations_file, text);
}

Testbed::Effort Testbed::effort() const {
  Effort effort{.cpu_seconds = database_.cpu_seconds()};
  db::Connection connection(project_.options.database);
  connection.each(db::Sql("SHOW GLOBAL STATUS"), [&](db::Row& row) {
    const auto name = row.get<std::string>();
    if (name == "Questions") effort.statements = row.get<double>();
    if (name == "Innodb_deadlocks") effort.deadlocks = row.get<double>();
    if (name == "Innodb_row_lock_waits") effort.lock_waits = row.get<double>();
    if (name.starts_with("Handler_read_")) effort.rows_read += row.get<double>();
  });
  return effort;
}

Testbed::Stock Testbed::take_stock() const {
  db::Connection connection(project_.options.database, Seconds{600});
  Stock stock{.lost_claims = db::total_counters(connection)[{db::Metric::lost_claims}]};
  for (const db::AppProgress& app : db::progress_by_app(connection)) {
    stock.unsent += static_cast<double>(app.unsent);
    stock.succeeded += static_cast<double>(app.succeeded);
  }
  return stock;
}

}  // namespace allot::benchmark
