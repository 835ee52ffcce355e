#include "benchmark/testbed.h"

#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.h"
#include "project/apps.h"
#include "project/jobs.h"
#include "project/scaffold.h"
#include "project/users.h"
#include "stack/mariadb.h"

namespace allot::benchmark {
namespace {

constexpr int hosts_per_user = 2;

// A helper has no way to say that it is ready.
constexpr std::chrono::seconds helper_start_up{5};

config::Project make_project(const fs::path& directory, const Setup& setup) {
  project::create_folder(directory, project::MasterUrl("http://127.0.0.1/"), "Benchmark",
                         stack::free_port());
  // The last of a repeated option counts. Only a scheduler with a feeder uses the key.
  const std::string options = fmt::format(
      "<min_sendwork_interval>0</min_sendwork_interval>\n<daily_result_quota>100000"
      "</daily_result_quota>\n<shmem_key>{}</shmem_key>\n{}\n</config>",
      0x11000000 + getpid(), setup.config);
  write_file(directory / "config.xml",
             replace_all(read_file(directory / "config.xml"), "</config>", options));
  fs::create_directories(config::log_directory(directory));
  return config::load_project(directory);
}

double cpu_seconds(const stack::Process& process) {
  constexpr std::size_t user_time_field = 11;
  const auto status = stack::process_status(process.id());
  return (std::stod(status.at(user_time_field)) + std::stod(status.at(user_time_field + 1))) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

double peak_memory(const stack::Process& process) {
  const std::string status = read_file(fmt::format("/proc/{}/status", process.id()));
  const auto kilobytes = dotted_numbers(trim(after(status, "VmHWM:")));
  if (kilobytes.empty()) throw std::runtime_error("the scheduler or its helper has stopped");
  return 1024.0 * kilobytes.front();
}

}  // namespace

Testbed::Testbed(const Setup& setup)
    : project_(make_project(folder_.path(), setup)),
      database_(stack::start(
          {.folder = folder_.path() / project::private_database_folder,
           .log = folder_.path() / "mariadb.out",
           .login = project_.options.database,
           .options = {"--innodb-buffer-pool-size=2G", "--innodb-log-file-size=512M"}})) {
  populate(setup);
  stack::Command command{.arguments = setup.helper,
                         .directory = folder_.path() / "cgi-bin",
                         .output = folder_.path() / "scheduler.out",
                         .environment = {{"BOINC_PROJECT_DIR", folder_.path()}}};
  if (!setup.helper.empty()) {
    helper_ = &servers_.emplace_back(command);
    std::this_thread::sleep_for(helper_start_up);
  }
  command.arguments = {setup.scheduler};
  command.input = listener_.socket.get();
  for (int i = 0; i < setup.processes; ++i) servers_.emplace_back(command);
  listener_.socket = Descriptor();  // If the scheduler dies, calls must fail and not wait.
}

void Testbed::populate(const Setup& setup) {
  db::Connection connection(project_.options.database, Seconds{600});
  project::prepare_database(connection);
  project::add_app(connection, {.name = "app"});
  const fs::path file = folder_.path() / "data";
  write_file(file, "Serves as the program and as its input.\n");
  project::add_version(
      connection, project_,
      {.app = "app", .version = "1.00", .platform = "x86_64-pc-linux-gnu", .files = {file}});

  project::Submission jobs{.app = "app", .name = "job", .count = setup.jobs, .inputs = {file}};
  jobs.figures.estimate = {task_seconds * fleet::Computer{}.speed};
  project::submit(connection, project_, jobs);

  // A modern CPU's list of features is about a kilobyte long.
  fleet::Computer computer{.cpus = 16};
  for (int i = 0; i < 100; ++i) computer.features += fmt::format(" feature{}", i);
  db::Transaction transaction(connection);
  for (int i = 0; i < setup.hosts; ++i) {
    if (i % hosts_per_user == 0) {
      computer.key =
          project::add_user(connection, fmt::format("{}@example.org", i), "").authenticator;
    }
    computer.name = fmt::format("host{}", i);
    computers_.push_back(computer);
  }
  transaction.commit();
  db::refresh_index_statistics(connection);
}

// SIGHUP is how BOINC's daemons are stopped; it lets a feeder release its shared memory.
Testbed::~Testbed() {
  if (helper_ != nullptr) helper_->stop(SIGHUP);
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

Testbed::Meters Testbed::read_meters() const {
  Meters meters{.database_cpu = cpu_seconds(database_)};
  for (const stack::Process& server : servers_) {
    meters.scheduler_cpu += cpu_seconds(server);
    meters.peak_memory += peak_memory(server);
  }
  return meters;
}

db::AppProgress Testbed::progress() const {
  db::Connection connection(project_.options.database);
  return db::progress_by_app(connection).at(0);
}

}  // namespace allot::benchmark
