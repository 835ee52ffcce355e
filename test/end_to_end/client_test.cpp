// The real BOINC client, on loopback.
#include "base/text.h"
#include "support/catch.h"
#include "support/servers/real_client.h"

namespace allot::test {
namespace {

constexpr const char* program = R"sh(#!/bin/sh
echo "arguments: $*; input: $(cat input.txt)" >&2
echo 0 >boinc_finish_called
)sh";

class OneJobClient : public RealClient {
 public:
  explicit OneJobClient(Site& site) : RealClient(site), site_(site) {
    write_file(folder() / "program", program, fs::perms::owner_all);
  }

  // Submits one job, and runs the client until it is reported. Returns the client's log.
  std::string run_one_job() {
    LiveProject& project = site_.project();
    write_file(folder() / "input.txt", "hello");
    const project::BatchSpec job{
        .app = "app",
        .jobs = project::jobs_of({.arguments = {"a&b"}}),
        .shared_inputs = {{folder() / "input.txt", "input.txt"}},
        .figures = {.estimate = 1e12, .memory = 1e7, .disk = 1e7, .copies = 1}};
    project::submit(project.database(), config::load_project(project.folder()), job);

    Process client = start({"--no_gui_rpc"});
    const bool acknowledged = eventually(
        [&] {
          return contains(read_file(folder() / "log"), "got ack for task") || !client.is_running();
        },
        std::chrono::seconds(180));
    std::string log = read_file(folder() / "log");
    INFO(log << project.log());
    REQUIRE(acknowledged);
    REQUIRE(project.query("SELECT outcome FROM result") == 1);
    return log;
  }

  [[nodiscard]] std::string task_output() const {
    return site_.project().query<std::string>("SELECT stderr_out FROM result");
  }

 private:
  Site& site_;
};

TEST_CASE("behind nginx, the real client runs a multi-threaded version", "[client_nginx]") {
  Site site(Front::nginx);
  OneJobClient client(site);
  site.project().add_version("mt", "app", "1.00", client.folder() / "program");

  const std::string log = client.run_one_job();

  CHECK_THAT(client.task_output(), Has("arguments: a&b --nthreads 2; input: hello"));
  // Our estimate is the client's estimate.
  CHECK_THAT(site.project().log(), Has("(est. dur. 500.00 seconds)"));
  CHECK_THAT(log, Has("estimated total CPU task duration: 500 seconds"));
}

TEST_CASE("behind Apache, the real client runs a signed version", "[client_apache]") {
  Site site(Front::apache_cgi);
  OneJobClient client(site);
  site.project().add_version("", "app", "1.00", client.folder() / "program");

  client.run_one_job();

  CHECK_THAT(client.task_output(), Has("arguments: a&b; input: hello"));
}

TEST_CASE("the real client runs its own app on the anonymous platform", "[client_anonymous]") {
  Site site(Front::apache_proxy_fcgi);
  OneJobClient client(site);
  const fs::path home = client.folder() / "projects" / client.project_name();
  write_file(home / "own", program, fs::perms::owner_all);
  write_file(home / "app_info.xml",
             "<app_info>\n<app>\n<name>app</name>\n</app>\n"
             "<file_info>\n<name>own</name>\n<executable/>\n</file_info>\n"
             "<app_version>\n<app_name>app</app_name>\n<version_num>603</version_num>\n"
             "<flops>4e9</flops>\n<cmdline>--own</cmdline>\n"
             "<file_ref>\n<file_name>own</file_name>\n<main_program/>\n</file_ref>\n"
             "</app_version>\n</app_info>\n");

  const std::string log = client.run_one_job();

  CHECK_THAT(client.task_output(), Has("--own"));
  CHECK(site.project().query<std::string>(
            "SELECT CONCAT(app_version_id, ' ', app_version_num) FROM result") == "-2 603");
  CHECK_THAT(site.project().log(), Has("(est. dur. 250.00 seconds)"));
  CHECK_THAT(log, Has("estimated total CPU task duration: 250 seconds"));
}

}  // namespace
}  // namespace allot::test
