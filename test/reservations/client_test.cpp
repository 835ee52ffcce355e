// Suspension on the real client.
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "project/apps/apps.h"
#include "support/catch.h"
#include "support/lab.h"
#include "support/servers/real_client.h"

namespace allot::test {
namespace {

// Adds to a file of its own, until another appears.
constexpr const char* ticker = R"sh(#!/bin/sh
until [ -e "../../../$1.end" ]; do echo >>"../../../$1.ticks"; sleep 0.1; done
)sh";

class ClusterNode {
 public:
  explicit ClusterNode(Site& site)
      : client_(site), process_(client_.start({"--gui_rpc_unix_domain"})) {}

  // As boinccmd gives them.
  [[nodiscard]] std::string state_of(const std::string& job) const {
    const std::string tasks = run({.arguments = {"boinccmd", "--unix_domain", "--get_tasks"},
                                   .directory = client_.folder()})
                                  .output;
    const std::string_view task = after(tasks, "   name: " + job + "_0");
    const std::string_view state = after(task.substr(0, task.find("-----")), "active_task_state: ");
    return std::string(state.substr(0, state.find('\n')));
  }

  void await(const std::function<bool()>& condition) const {
    const bool came = eventually(
        [&] {
          std::this_thread::sleep_for(std::chrono::milliseconds(200));
          return condition();
        },
        std::chrono::seconds(150));
    INFO(read_file(client_.folder() / "log"));
    REQUIRE(came);
  }

  [[nodiscard]] std::size_t ticks(const std::string& job) const {
    const fs::path file = client_.folder() / (job + ".ticks");
    return fs::exists(file) ? fs::file_size(file) : 0;
  }
  void end(const std::string& job) const { write_file(client_.folder() / (job + ".end"), ""); }
  [[nodiscard]] std::string log() const { return read_file(client_.folder() / "log"); }

 private:
  RealClient client_;
  Process process_;
};

TEST_CASE("on the real client, A stops, B never does, C runs, and A goes on", "[client_suspend]") {
  Site site(Front::nginx);
  LiveProject& project = site.project();
  write_file(project.folder() / "ticker", ticker);
  project::add_version(project.database(), config::load_project(project.folder()),
                       {.app = "app",
                        .version = "1.00",
                        .platform = linux_64,
                        .files = {project.folder() / "ticker"},
                        .wrapper = sibling_program("allot-wrapper")});
  project.configure("<next_rpc_delay>5</next_rpc_delay>");
  const ClusterNode node(site);
  node.await([&] { return project.query("SELECT COUNT(*) FROM host") == 1; });

  // The day's reservation is open whenever this runs, and fits a small machine.
  write_file(
      project.folder() / "reservations.cfg",
      chemistry_policy +
          std::string(
              "SRCFG[dayjobs] STARTTIME=0:00:00 ENDTIME=0:00:00 DAYS=ALL RESOURCES=MEM:100\n"
              "PREEMPTPOLICY SUSPEND\nRMPOLLINTERVAL 5\nNODECFG[1]\nGROUPCFG[cb] USERS=1\n"));
  node.await([&] { return project.query("SELECT COUNT(*) FROM allot_hold") > 0; });
  submit_job(project, {"A", "prefinity", 0, 1, 7200, 0.05}, current_time());
  submit_job(project, {"B", "long", 1, 0, 7200, 0.05}, current_time());
  node.await([&] { return node.ticks("A") > 0 && node.ticks("B") > 0; });

  const auto await_while_b_runs = [&](const std::function<bool()>& condition) {
    node.await([&] {
      REQUIRE(node.state_of("B") == "EXECUTING");
      REQUIRE(project.query("SELECT COUNT(*) FROM allot_hold WHERE reservation <> 'dayjobs'") == 0);
      return condition();
    });
  };
  // It has waited almost long enough to outrank A.
  submit_job(project, {"C", "short", 0, 0, 600, 0.05}, later(current_time(), Seconds{-115}));
  await_while_b_runs([&] { return node.state_of("A") == "SUSPENDED" && node.ticks("C") > 20; });

  submit_job(project, {"B2", "long", 1, 99, 7200, 0.05}, current_time());
  const std::size_t stopped_at = node.ticks("A");
  await_while_b_runs([&] {
    return contains(project.log(), "a suspended task gets the next free CPUs") &&
           node.ticks("C") > 100;
  });
  CHECK(node.ticks("A") == stopped_at);
  CHECK(node.state_of("C") == "EXECUTING");

  node.end("C");  // This site takes no uploads, so A must not wait for the report.
  await_while_b_runs([&] {
    return contains(project.log(), "resuming [RESULT#1 A_0]") && node.ticks("A") > stopped_at;
  });
  CHECK(node.state_of("A") == "EXECUTING");
  CHECK(project.query("SELECT server_state FROM result WHERE name = 'B2_0'") == 2);
  CHECK_THAT(node.log(), !Has("Already have task"));
}

}  // namespace
}  // namespace allot::test
