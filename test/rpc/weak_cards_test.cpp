#include <functional>

#include "base/text.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/live_project.h"

namespace allot::test {
namespace {

struct TwoCards : LiveProject {
  TwoCards() {
    add_version("opencl_ati_101");
    submit(200);
    configure("<allot_throttle_failures>0</allot_throttle_failures>");
    keep_scheduler();
    computer.seconds = 0;
    ask(2, 1);
  }

  void ask(int cards, double seconds) {
    Card card = amd();
    card.count = cards;
    card.instances = 2;
    card.seconds = seconds;
    computer.gpus_xml = card.xml();
  }

  // Returns the number of results after which the notice first came, or 0.
  int run(int results, const std::function<int(int)>& exit_status) {
    for (int done = 0; done <= results;) {
      if (contains(call(computer).messages(), "exclude_gpu")) return done;
      REQUIRE_FALSE(computer.tasks.empty());
      computer.finish_all();
      for (fleet::FinishedTask& task : computer.finished) task.exit_status = exit_status(done++);
      if (!validator.empty()) execute(validator);
    }
    return 0;
  }

  fleet::Computer computer = new_computer();
  std::string validator;  // Runs between calls.
};

int every_other_fails(int n) { return n % 2; }
int none_fails(int /*n*/) { return 0; }

TEST_CASE_METHOD(TwoCards, "a weak card is noticed within 30 results", "[work]") {
  int results = 0;
  SECTION("by errors") { results = run(30, every_other_fails); }
  SECTION("by results that are later marked invalid") {
    validator = "UPDATE result SET validate_state = 1 + id % 2 WHERE server_state = 5";
    results = run(30, none_fails);
  }
  CHECK((results > 0 && results <= 30));

  computer.finish_all(1);
  ask(2, 1e5);
  const fleet::Reply reply = call(computer);
  CHECK(reply.tasks().size() == 2);  // One for each card, where it asked for hundreds.
  CHECK(reply["message"].attribute("priority") == "notice");
  CHECK_THAT(replace_all(replace_all(reply["message"].text(), "&lt;", "<"), "&gt;", ">"),
             Has("<exclude_gpu> <url>http://127.0.0.1/example/</url> <device_num>1</device_num> "
                 "<type>ATI</type> <app>app</app> </exclude_gpu>") &&
                 Has("event log"));
}

TEST_CASE_METHOD(TwoCards, "a version that works is then preferred, and the notice stays",
                 "[work]") {
  REQUIRE(run(30, every_other_fails) > 0);
  add_version("ati14");
  execute("UPDATE app_version SET pfc_n = 1000, pfc_avg = IF(id = 1, 10, 100)");
  keep_scheduler();
  int working = 0;
  for (int i = 0; i < 6; ++i) {
    computer.finish_all(i == 0 ? 1 : 0);
    const fleet::Reply reply = call(computer);
    CHECK_THAT(reply.messages(), Has("exclude_gpu"));
    working += reply["result"]["plan_class"].text() == "ati14" ? 1 : 0;
  }
  CHECK(working >= 3);  // The slower by ten times. The other is still tried now and then.
}

TEST_CASE_METHOD(TwoCards, "the notice ends once the failures do", "[work]") {
  REQUIRE(run(30, every_other_fails) > 0);
  for (int i = 0; i < 11; ++i) {
    computer.finish_all();
    call(computer);
  }
  CHECK(run(10, none_fails) == 0);
  CHECK_THAT(call(computer).messages(), !Has("exclude_gpu"));
}

TEST_CASE_METHOD(TwoCards, "other failures are not blamed on a card", "[work]") {
  std::function<int(int)> exit_status = every_other_fails;
  SECTION("one card") { ask(1, 1); }
  SECTION("every task") {
    exit_status = [](int) { return 1; };
  }
  SECTION("one bad spell") {
    exit_status = [](int n) { return n >= 10 && n < 20 ? 1 : 0; };
  }
  SECTION("aborts") {
    exit_status = [](int n) { return n % 2 * 203; };
  }
  SECTION("a version that fails as often on one card") {
    execute("INSERT INTO host (id, userid, p_ngpus) VALUES (50, 9, 1)");
    execute(
        "UPDATE result SET server_state = 5, outcome = IF(id % 2, 1, 3), hostid = 50,"
        " app_version_id = 1 WHERE id > 180");
  }
  SECTION("when the project turns this off") {
    configure("<allot_watch_weak_cards>0</allot_watch_weak_cards>");
  }
  CHECK(run(40, exit_status) == 0);
}

}  // namespace
}  // namespace allot::test
