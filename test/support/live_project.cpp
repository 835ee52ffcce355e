#include "support/live_project.h"

#include "base/text.h"
#include "project/accounts/users.h"
#include "project/apps/apps.h"
#include "project/init.h"
#include "server/cgi.h"
#include "support/servers/database_server.h"

namespace allot::test {

LiveProject::LiveProject(const std::string& url) {
  DatabaseServer& shared = DatabaseServer::instance();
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

void add_options(const fs::path& folder, const std::string& elements) {
  const fs::path path = folder / "config.xml";
  write_file(path, replace_all(read_file(path), "</config>", elements + "\n</config>"));
}

void LiveProject::set_daemon(const std::string& command, bool enabled) const {
  const fs::path path = folder() / "config.xml";
  const std::string text = read_file(path);
  write_file(path, fmt::format("{}</config><daemons><daemon><cmd>{}</cmd><disabled>{:d}</"
                               "disabled></daemon></daemons></boinc>",
                               text.substr(0, text.find("</config>")), command, !enabled));
}

void LiveProject::drop_overridden_options() const {
  const fs::path path = folder() / "config.xml";
  std::string text = read_file(path);
  for (const std::string_view name : config::option_names()) {
    const std::string opening = fmt::format("<{}>", name);
    const std::string closing = fmt::format("</{}>", name);
    for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening)) {
      const std::size_t end = text.find(closing, at) + closing.size();
      const std::string_view rest = std::string_view(text).substr(end);
      if (!contains(rest, opening) && !contains(rest, fmt::format("<{}/>", name))) break;
      text.erase(at, end - at);
    }
  }
  write_file(path, text);
}

db::Connection& LiveProject::database() {
  if (!connection_)
    connection_ = std::make_unique<db::Connection>(DatabaseServer::instance().login);
  return *connection_;
}

void LiveProject::stop_database() {
  connection_.reset();
  DatabaseServer::instance().stop();
}

void LiveProject::start_database() {
  connection_.reset();
  DatabaseServer::instance().start();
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
  project::submit(database(), config::load_project(folder()),
                  {.app = app,
                   .job_name = count == 1 ? name + "_1" : name,
                   .jobs = project::jobs_of({.count = static_cast<std::size_t>(count)}),
                   .figures = {.estimate = 1e12, .memory = 1e6, .disk = 1e6, .copies = copies}});
}

fleet::Computer LiveProject::new_computer() {
  const std::string name = fmt::format("user{}", ++users_);
  return {.key = project::add_user(database(), name + "@example.org", name).authenticator,
          .name = name + "s-computer",
          .seconds = 1};
}

void LiveProject::keep_scheduler() {
  scheduler_ = std::make_unique<server::Instance>(folder(), rpc::Lifetime::many_requests, 1,
                                                  current_time, next_seed());
}

fleet::Reply LiveProject::post(const std::string& body) {
  if (scheduler_) return fleet::Reply(reply_from(*scheduler_, body));
  server::Instance scheduler(folder(), rpc::Lifetime::one_request, 1, current_time, next_seed());
  fleet::Reply reply(reply_from(scheduler, body));
  server::run_periodic_tasks(scheduler);
  return reply;
}

fleet::Reply LiveProject::call(fleet::Computer& computer) {
  fleet::Reply reply = post(computer.request());
  computer.accept(reply);
  return reply;
}

std::string LiveProject::run_work(const daemons::Work& work, TimePoint now) {
  const ScratchFolder scratch;
  const Log log(scratch.path() / "log");
  const config::Project project = config::load_project(folder());
  while (daemons::take_steps(work, {database(), project, now, log})) {
  }
  return read_file(scratch.path() / "log");
}

std::string LiveProject::log() const {
  return read_file(config::log_directory(folder()) / "scheduler.log");
}

}  // namespace allot::test
