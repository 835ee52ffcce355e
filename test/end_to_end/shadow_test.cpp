// `allot explain` over a folder of saved requests and replies.
#include "base/text.h"
#include "support/servers/serving.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

// A host has been sent three tasks, and later five more. The first exchange is saved.
struct Shadowing : LiveProject {
  Shadowing() {
    add_version();
    submit(20);
    configure("<allot_limit_risk>0</allot_limit_risk><max_wus_in_progress>2</max_wus_in_progress>");
    fleet::Computer computer = new_computer();
    computer.seconds = 2500;
    request = computer.request();
    reply = call(computer).text();
    computer.seconds = 1e4;
    call(computer);
  }

  std::string compared() {
    write_file(folder() / "saved/7_0_sched_request.xml", request);
    write_file(folder() / "saved/7_0_sched_reply.xml", "Content-type: text/xml\n\n" + reply);
    const Run result =
        run({.arguments = {sibling_program("allot"), "explain", "saved"}, .directory = folder()});
    CHECK(result.status == 0);
    return result.output;
  }

  std::string request;
  std::string reply;
};

TEST_CASE_METHOD(Shadowing, "an answer that we would give again is the same, and nothing changes",
                 "[shadow]") {
  SECTION("with its jobs in the database") {}
  SECTION("with its jobs purged") { execute("DELETE FROM result WHERE id <= 3"); }
  const std::string rows =
      "SELECT CONCAT(COUNT(*), SUM(server_state), (SELECT SUM(rpc_seqno) FROM host)) FROM result";
  const auto before = query<std::string>(rows);

  CHECK_THAT(compared(), Has("1 the same, 0 different by chance, 0 different"));
  CHECK(query<std::string>(rows) == before);
}

TEST_CASE_METHOD(Shadowing, "each difference is listed with its reason", "[shadow]") {
  SECTION("a faster version that the other scheduler could have passed over by chance") {
    add_version("sse3");
    configure(
        "<allot_explore_versions>0</allot_explore_versions><version_select_random_factor>0.05</"
        "version_select_random_factor>");
    CHECK_THAT(compared(), Has("version (chance)") && Has("app 1.00 x86_64-pc-linux-gnu sse3"));
  }
  SECTION("one that it could not") {
    add_version("mt");
    configure("<version_select_random_factor>0</version_select_random_factor>");
    CHECK_THAT(compared(), Has("0 different by chance, 1 different") && Has("GFLOPS against 1"));
  }
  SECTION("another estimate") {
    reply = replace_all(reply, "<flops>1000000000", "<flops>2000000000");
    CHECK_THAT(compared(), Has("estimate") && Has("1500.0 s") && Has("3000.0 s"));
  }
  SECTION("fewer tasks") {
    execute("UPDATE workunit SET delay_bound = 10");
    CHECK_THAT(compared(), Has("tasks") && Has("deadline"));
  }
  SECTION("a reply that was cut off") {
    reply.resize(reply.size() / 2);
    CHECK_THAT(compared(), Has("1 unreadable") && Has("not whole"));
  }
}

TEST_CASE_METHOD(Shadowing, "two copies of a job in a stock reply are no difference", "[shadow]") {
  execute("UPDATE result SET workunitid = 1 WHERE id = 2");
  execute("UPDATE workunit SET target_nresults = 2, min_quorum = 2");
  CHECK_THAT(compared(), Has("1 the same, 0 different by chance, 0 different"));
}

}  // namespace
}  // namespace allot::test
