#include "support/live_project.h"

#include "base/text.h"
#include "project/apps.h"
#include "project/scaffold.h"
#include "project/users.h"
#include "stack/network.h"

namespace allot::test {
namespace {

class SharedDatabase {
 public:
  static SharedDatabase& instance() {
    static SharedDatabase database;
    return database;
  }

  void start() {
    if (process_) return;
    process_ = std::make_unique<stack::Process>(
        stack::start({.folder = folder_.path(),
                      .log = folder_.path() / "mariadb.out",
                      .login = login,
                      .options = {"--innodb-flush-method=nosync", "--innodb-log-file-size=32M"}}));
  }
  void stop() { process_.reset(); }

  const int port = stack::free_port();
  const DatabaseLogin login{fmt::format("127.0.0.1:{}", port), "boinc", "boinc", "pass'word"};

 private:
  stack::ScratchFolder folder_;
  std::unique_ptr<stack::Process> process_;
};

}  // namespace

LiveProject::LiveProject(const std::string& url) {
  SharedDatabase& shared = SharedDatabase::instance();
  shared.start();
  execute("DROP DATABASE boinc");
  execute("CREATE DATABASE boinc CHARACTER SET utf8mb4");
  execute("USE boinc");
  project::prepare_database(database());
  project::add_app(database(), {.name = "app"});

  project::create_folder(folder(), project::MasterUrl(url), "Test", shared.port);
  configure(
      fmt::format("<db_passwd>{}</db_passwd><min_sendwork_interval>0</min_sendwork_interval>"
                  "<resend_lost_results>0</resend_lost_results><debug_send/>"
                  "<debug_version_select/><debug_handle_results/><debug_resend/>",
                  shared.login.password));
}

void LiveProject::configure(const std::string& elements) const {
  const fs::path path = folder() / "config.xml";
  write_file(path, replace_all(read_file(path), "</config>", elements + "\n</config>"));
}

db::Connection& LiveProject::database() {
  if (!connection_)
    connection_ = std::make_unique<db::Connection>(SharedDatabase::instance().login);
  return *connection_;
}

void LiveProject::stop_database() {
  connection_.reset();
  SharedDatabase::instance().stop();
}

void LiveProject::start_database() {
  connection_.reset();
  SharedDatabase::instance().start();
}

VersionId LiveProject::add_version(const std::string& plan_class, const std::string& app,
                                   const std::string& number, const fs::path& program) {
  write_file(folder() / "program", "#!/bin/sh\n");
  return project::add_version(database(), config::load_project(folder()),
                              {.app = app,
                               .version = number,
                               .platform = linux_64,
                               .plan_class = plan_class,
                               .files = {program.empty() ? folder() / "program" : program}});
}

void LiveProject::submit(int count, const std::string& name, int copies, const std::string& app) {
  project::Submission jobs{.app = app, .name = name, .count = count, .copies = copies};
  if (count == 1) jobs.name += "_1";
  jobs.figures.estimate = {1e12};
  jobs.figures.memory = jobs.figures.disk = {1e6};
  project::submit(database(), config::load_project(folder()), jobs);
}

fleet::Computer LiveProject::new_computer() {
  const std::string name = fmt::format("user{}", ++users_);
  return {.key = project::add_user(database(), name + "@example.org", name).authenticator,
          .name = name + "s-computer",
          .seconds = 1};
}

void LiveProject::keep_scheduler() {
  scheduler_ =
      std::make_unique<service::Scheduler>(folder(), service::Scheduler::Lifetime::many_requests);
}

fleet::Reply LiveProject::post(const std::string& body) {
  if (scheduler_) return fleet::Reply(scheduler_->answer(body, "198.51.100.7"));
  service::Scheduler scheduler(folder(), service::Scheduler::Lifetime::one_request);
  fleet::Reply reply(scheduler.answer(body, "198.51.100.7"));
  scheduler.run_duties();
  return reply;
}

fleet::Reply LiveProject::call(fleet::Computer& computer) {
  fleet::Reply reply = post(computer.request());
  computer.accept(reply);
  return reply;
}

std::string LiveProject::log() const {
  return read_file(config::log_directory(folder()) / "scheduler.log");
}

}  // namespace allot::test
