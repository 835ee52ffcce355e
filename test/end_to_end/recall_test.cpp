// A roll-out and a recall with real clients, on the stock tables under plain CGI.
#include "base/text.h"
#include "policy/rollouts/shares.h"
#include "support/catch.h"
#include "support/servers/real_client.h"

namespace allot::test {
namespace {

TEST_CASE("one of two real clients tries a version that hangs, and drops it when it is recalled",
          "[client_recall]") {
  Site site(Front::apache_cgi);
  LiveProject& project = site.project();
  const auto allot = [&](std::vector<std::string> words) {
    words.insert(words.begin(), sibling_program("allot"));
    const Run result = run({.arguments = words, .directory = project.folder()});
    INFO(result.output);
    REQUIRE(result.status == 0);
  };
  project.configure(
      "<next_rpc_delay>10</next_rpc_delay><send_result_abort>0</send_result_abort>"
      "<max_wus_in_progress>1</max_wus_in_progress>");
  write_file(project.folder() / "sound", "#!/bin/sh\necho 0 >boinc_finish_called\n");
  write_file(project.folder() / "hangs", "#!/bin/sh\nexec sleep 300\n");
  const auto place = [](int host) {
    return policy::place_in_rollout(HostId{host}, first_app, 101);
  };
  const int trier = place(1) < place(2) ? 1 : 2;
  allot({"version", "add", "app", "1.00", "sound", "--no-wrapper"});
  allot({"version", "add", "app", "1.01", "hangs", "--no-wrapper", "--share",
         std::to_string((place(1) + place(2)) / 2)});
  project.submit(200);

  RealClient first(site);
  RealClient second(site);
  const Process one = first.start({"--no_gui_rpc", "--allow_multiple_clients"});
  const Process two = second.start({"--no_gui_rpc", "--allow_multiple_clients"});
  const auto comes_true = [&](const std::string& condition) {
    return eventually(
        [&] { return project.query("SELECT COUNT(*) FROM result WHERE " + condition) > 0; },
        std::chrono::seconds(150));
  };
  REQUIRE(comes_true(fmt::format("hostid = {} AND app_version_id = 2", trier)));
  REQUIRE(comes_true(fmt::format("hostid = {} AND outcome = 1", 3 - trier)));
  CHECK(
      project.query(fmt::format(
          "SELECT COUNT(*) FROM result WHERE hostid > 0 AND (hostid = {}) <> (app_version_id = 2)",
          trier)) == 0);

  allot({"version", "deprecate", "app", "1.01", "--recall"});
  CHECK(comes_true(fmt::format("hostid = {} AND app_version_id = 1 AND outcome = 1", trier)));
  CHECK(project.query("SELECT COUNT(*) FROM result WHERE outcome = 3") == 0);
}

}  // namespace
}  // namespace allot::test
