// Whose results make an answer.
#include "base/text.h"
#include "project/accounts/users.h"
#include "stack/client.h"
#include "support/catch.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

// As `allot init` configures a project on loopback.
struct OpenProject : Workshop {
  OpenProject() : Workshop("") {}

  void run_on(Volunteer& volunteer, const std::string& output) {
    REQUIRE(fetch(volunteer) == 1);
    deliver(volunteer, output);
    settle();
  }

  void fail_on(Volunteer& volunteer, int exit_status = 1) {
    REQUIRE(fetch(volunteer) == 1);
    report(volunteer, "", exit_status);
    settle();
  }

  [[nodiscard]] std::string answer() const {
    const fs::path path = folder() / "results/b/b/out";
    return fs::exists(path) ? read_file(path) : "none yet";
  }

  [[nodiscard]] std::string waiting() const { return allot("wait b --timeout 0").output; }
};

TEST_CASE_METHOD(OpenProject, "by default one result of a trusted account is the answer",
                 "[trust]") {
  types("submit app --batch b --output out");
  Volunteer own = new_volunteer(true);
  run_on(own, "right");

  CHECK(answer() == "right");
  CHECK(fates() == "11");
}

TEST_CASE_METHOD(OpenProject, "by default a stranger's result needs another account's", "[trust]") {
  types("submit app --batch b --output out");
  Volunteer stranger = new_volunteer();
  Volunteer same_person = second_host_of(stranger);
  run_on(stranger, "forged");
  CHECK(answer() == "none yet");
  CHECK(fetch(stranger) + fetch(same_person) == 0);
  CHECK_THAT(waiting(),
             Has("a trusted account or 2 accounts, and only 1") && Has("allot user trust"));

  SECTION("a trusted one outweighs it") {
    Volunteer own = new_volunteer(true);
    CHECK_THAT(waiting(), !Has("quorum"));
    run_on(own, "right");
  }
  SECTION("and so do two other strangers") {
    run_jobs("right");
    settle();
    CHECK(answer() == "none yet");
    CHECK_THAT(waiting(), Has("3 accounts, and only 2"));
    run_jobs("right");
    settle();
  }
  CHECK(answer() == "right");
  CHECK(fates().starts_with("12 11"));
}

TEST_CASE_METHOD(OpenProject, "trusting an account settles the results that it has returned",
                 "[trust]") {
  types("submit app --batch b --output out");
  Volunteer colleague = new_volunteer();
  run_on(colleague, "right");

  CHECK_THAT(allot("user trust nobody@example.org").output, Has("no account"));
  types("user trust USER1@example.org");
  settle();
  CHECK(answer() == "right");
}

TEST_CASE_METHOD(OpenProject, "a result is judged by the trust that its account has by then",
                 "[trust]") {
  types("submit app --batch b --output out");
  Volunteer former = new_volunteer(true);
  REQUIRE(fetch(former) == 1);
  types("user distrust trusted1@example.org");
  deliver(former, "forged");
  settle();

  CHECK(answer() == "none yet");
  CHECK(fates() == "14 00");
}

TEST_CASE_METHOD(OpenProject, "a quorum that is typed or in a template is taken at its word",
                 "[trust]") {
  write_file(folder() / "t", "<workunit><min_quorum>1</min_quorum></workunit>");
  types("submit app --batch b --output out " +
        std::string(GENERATE("--quorum 1", "--copies 1", "--input-template t")));
  run_jobs("anything");
  settle();

  CHECK(answer() == "anything");
}

TEST_CASE_METHOD(OpenProject, "with adaptive replication a proven host runs a job alone",
                 "[trust]") {
  const bool adaptive = GENERATE(false, true);
  types(adaptive ? "app set app --adaptive-replication" : "app set app --no-adaptive-replication");
  Volunteer proven = new_volunteer();
  fetch(proven);
  execute(
      "REPLACE INTO host_app_version (host_id, app_version_id, consecutive_valid) VALUES (1, 1, "
      "1e9)");
  types("submit app --batch b --output out");
  run_on(proven, "right");

  CHECK(answer() == (adaptive ? "right" : "none yet"));
}

TEST_CASE_METHOD(OpenProject,
                 "a batch for trusted accounts goes to no other, nor do its later jobs",
                 "[trust]") {
  write_file(folder() / "in/a", "");
  types("submit app --batch b --output out --each in --trusted-only");
  write_file(folder() / "in/b", "");
  types("submit app --batch b --output out --each in");
  Volunteer stranger = new_volunteer();

  CHECK(fetch(stranger) == 0);
  CHECK_THAT(stranger.reply.messages(), Has("only for accounts that the project trusts"));
  CHECK_THAT(waiting(), Has("needs results from a trusted account, and none"));
  Volunteer own = new_volunteer(true);
  CHECK(fetch(own) == 2);
}

TEST_CASE_METHOD(OpenProject, "one host is never both halves of a quorum", "[trust]") {
  types("submit app --batch b --output out --quorum 2");
  Volunteer only = new_volunteer(true);
  run_on(only, "wrong");
  CHECK(fetch(only) == 0);
  CHECK_THAT(waiting(), Has("2 hosts, and only 1") && Has("allot up --clients"));

  // Not even if it has come by both copies, as it could under an earlier release.
  Volunteer other = second_host_of(only);
  REQUIRE(fetch(other) == 1);
  deliver(other, "wrong");
  execute("UPDATE result SET hostid = 1");
  settle();
  CHECK(answer() == "none yet");
  execute("UPDATE result SET hostid = 2, validate_state = 0 WHERE id = 2");
  execute("UPDATE workunit SET need_validate = 1");
  settle();
  CHECK(answer() == "wrong");
}

TEST_CASE_METHOD(OpenProject, "the only account may try again after an error or a silence",
                 "[trust]") {
  configure("<one_result_per_user_per_wu/>");
  const bool trusted = GENERATE(false, true);
  types(fmt::format("submit app --batch b --output out {}", trusted ? "" : "--quorum 1"));
  Volunteer only = new_volunteer(trusted);
  SECTION("an error") { fail_on(only); }
  SECTION("a silence") {
    REQUIRE(fetch(only) == 1);
    only.computer.tasks.clear();
    execute("UPDATE result SET report_deadline = UNIX_TIMESTAMP() - 1");
    execute("UPDATE workunit SET transition_time = 1");
    settle();
  }
  run_on(only, "right");

  CHECK(answer() == "right");
}

TEST_CASE_METHOD(OpenProject, "an account that has failed a job twice lets others try", "[trust]") {
  configure("<one_result_per_user_per_wu/><allot_throttle_failures>0</allot_throttle_failures>");
  const bool trusted = GENERATE(false, true);
  types("submit app --batch b --output out --quorum 1");
  Volunteer failing = new_volunteer(trusted);
  fail_on(failing);
  fail_on(failing, 2);
  CHECK(fetch(failing) == 0);
  CHECK(contains(waiting(), "the others have failed it") == !trusted);

  execute("UPDATE result SET received_time = received_time - 601 WHERE received_time > 0");
  CHECK(fetch(failing) == (trusted ? 1 : 0));
}

TEST_CASE_METHOD(OpenProject, "jobs that an account has had do not hide the retry that it may have",
                 "[trust]") {
  configure("<one_result_per_user_per_wu/>");
  types("submit app --batch b --output out --count 100 --quorum 2");
  Volunteer host = new_volunteer();
  REQUIRE(fetch(host) == 100);
  host.computer.finished.push_back({host.computer.tasks.back(), 1});
  host.computer.tasks.pop_back();
  call(host.computer);
  settle();

  CHECK(fetch(host) == 1);
}

TEST_CASE_METHOD(OpenProject, "local clients are trusted, and nobody who has taken their address",
                 "[trust]") {
  const UserRecord squatter =
      project::add_user(database(), "client1@localhost", "client2", std::string(32, 'a'));
  for (const char* client : {"client1", "client2"})
    std::ignore = stack::client_command(database(), files(), client);
  execute("DELETE FROM allot_trusted");
  stack::trust_local_clients(database(), files());

  CHECK(query("SELECT COUNT(*) FROM allot_trusted") == 2);
  CHECK(query(fmt::format("SELECT COUNT(*) FROM allot_trusted WHERE user_id = {}",
                          number(squatter.id))) == 0);

  types("user distrust " +
        query<std::string>("SELECT MAX(email_addr) FROM user JOIN allot_trusted ON id = user_id"));
  stack::trust_local_clients(database(), files());
  CHECK(query("SELECT SUM(trusted) FROM allot_trusted") == 1);
}

}  // namespace
}  // namespace allot::test
