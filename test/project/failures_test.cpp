// A bug in the program: whose fault it is, when a job has failed, and when a batch is paused.
#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Researcher, "a failure is stored as a stock error, and twice is the job's own",
                 "[failures]") {
  types("submit app --batch b --count 8");
  Volunteer host = new_volunteer(true);
  REQUIRE(work(host, 203) == 8);
  CHECK(host.reply["result"]["file_ref"]["optional"].flag());
  CHECK(query("SELECT COUNT(*) FROM result WHERE xml_doc_in LIKE '%optional%'") == 0);
  CHECK(query("SELECT COUNT(*) FROM result WHERE outcome = 3 AND client_state = 3"
              " AND exit_status = 203") == 8);
  CHECK(json("status b")["failed"] == 0);

  REQUIRE(work(host, 203) == 8);
  CHECK(json("status b")["failed"] == 8);
  CHECK(json("status")["apps"][0]["failed"] == 16);
  CHECK(json("jobs b")["jobs"][0]["reason"] == "it broke: ValueError: café");

  CHECK(query("SELECT MIN(max_jobs_per_day) FROM host_app_version") == 500);
  types("submit app --batch next --count 200");
  CHECK(fetch(host) == 200);
}

TEST_CASE_METHOD(Researcher, "failures of different sorts do not confirm each other",
                 "[failures]") {
  types("submit app --batch b");
  Volunteer host = new_volunteer(true);
  for (const int status : {1, 2, 3}) REQUIRE(work(host, status) == 1);
  CHECK(json("status b")["failed"] == 0);
  work(host, 4);
  CHECK(json("status b")["failed"] == 1);
}

TEST_CASE_METHOD(Researcher, "an output past its limit is not made again", "[failures]") {
  types("submit app --batch b");
  Volunteer host = new_volunteer(true);
  work(host, wrapping::output_too_large);
  CHECK(json("status b")["failed"] == 1);
}

TEST_CASE_METHOD(Researcher, "two accounts with valid results fail a job, and one does not",
                 "[failures]") {
  types("submit app --batch b --quorum 1");
  Volunteer first = known_volunteer();
  Volunteer its_other_host = second_host_of(first);
  REQUIRE(work(first, 1) + work(its_other_host, 1) == 2);
  CHECK(json("status b")["failed"] == 0);

  Volunteer second = known_volunteer();
  REQUIRE(work(second, 1) == 1);
  CHECK(json("status b")["failed"] == 1);
}

TEST_CASE_METHOD(Researcher, "strangers neither fail a job nor pause a batch", "[failures]") {
  types("submit app --batch b --count 12");
  std::size_t taken = 0;
  for (int i = 0; i < 8; ++i) {
    Volunteer stranger = new_volunteer();
    taken = work(stranger, 1);
  }
  CHECK(taken == 0);
  CHECK(json("status b")["waiting"] == 12);
  CHECK(json("status b")["paused"] == false);
  CHECK(json("explain --batch b")["groups"][0]["reason"] == "needs_known_account");

  Volunteer own = new_volunteer(true);
  work(own);
  CHECK(json("status b")["done"] == 12);
}

TEST_CASE_METHOD(Researcher, "a failure counts against its host once the job succeeds elsewhere",
                 "[failures]") {
  Volunteer broken = new_volunteer(true);
  Volunteer sound = new_volunteer(true);
  fetch(sound);
  types("submit app --batch b --count 12");
  REQUIRE(work(broken, 127) == 12);
  CHECK(fetch(broken) == 0);
  REQUIRE(work(sound) == 12);

  CHECK(json("status b")["done"] == 12);
  CHECK(query(fmt::format("SELECT max_jobs_per_day FROM host_app_version WHERE host_id = {}",
                          broken.computer.id)) == 488);
  types("submit app --batch next --count 50");
  CHECK(fetch(broken) < 50);
  CHECK(fetch(broken) == 0);
  CHECK_THAT(broken.reply.messages(), Has("tasks often fail on this computer"));
}

TEST_CASE_METHOD(Researcher, "a batch whose first ten jobs fail is paused until it is retried",
                 "[failures]") {
  configure("<max_wus_in_progress>1</max_wus_in_progress>");
  types("submit app --batch b --count 300");
  Volunteer host = new_volunteer(true);
  REQUIRE(work(host, 1) + work(host, 1) == 128);

  CHECK(fetch(host) == 0);
  CHECK_THAT(types("status b"), Has("paused") && Has("ValueError") && Has("allot retry b"));
  CHECK(json("status b")["eta_seconds"].is_null());
  CHECK(json("explain --batch b")["groups"][0]["jobs"] == 236);
  CHECK_THAT(allot("wait b").output, Has("The batch is paused"));
  types("submit app --batch other");
  CHECK(work(host) == 1);

  CHECK(types("retry b") == "Retrying 64 jobs. Resumed b.\n");
  while (work(host) > 0) {
  }
  CHECK_THAT(types("wait b --timeout 0"), Has("300 of 300 jobs done"));
}

TEST_CASE_METHOD(Researcher, "bad rows that end first do not pause a batch", "[failures]") {
  types("submit app --batch b");
  Volunteer slow = new_volunteer(true);
  REQUIRE(fetch(slow) == 1);
  types("submit app --batch b --name more --count 20");
  Volunteer host = new_volunteer(true);
  work(host, 1);
  execute("UPDATE result SET received_time = received_time - 601 WHERE received_time > 0");
  work(host, 1);

  CHECK(json("status b")["failed"] == 20);
  CHECK(json("status b")["paused"] == false);
}

TEST_CASE_METHOD(Workshop, "without the wrapper, a failure still names its cause", "[failures]") {
  const auto [status, code, cause] = GENERATE(table<int, int, std::string>({
      {0, -161, "the program left no output out"},
      {0, -131, "the output out is larger than its limit"},
      {197, 0, "it ran past its time limit"},
      {-186, 0, "could not download"},
  }));
  add_jobs(1);
  const Volunteer host = take_jobs("");
  execute(fmt::format(
      "UPDATE result SET server_state = 5, outcome = 3, exit_status = {}, stderr_out = '<message>\n"
      "upload failure: <file_xfer_error>\n<file_name>{}</file_name>\n<error_code>{} (x)"
      "</error_code>\n</file_xfer_error></message>' WHERE hostid > 0",
      status, host.output().name, code));
  execute("UPDATE workunit SET error_mask = 2");

  CHECK_THAT(allot("wait b").output, Has(cause));
}

}  // namespace
}  // namespace allot::test
