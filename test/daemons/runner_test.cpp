// The background work of a running server.
#include "base/text.h"
#include "db/allot/backlog.h"
#include "support/catch.h"
#include "support/servers/scheduler_process.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

// Checkers run in the project's folder, and note their process ids there.
struct TwoApps : Workshop {
  TwoApps() : Workshop("") {
    types("app add other");
    add_version("", "other");
  }

  void return_jobs(const std::string& app, int count) {
    types(fmt::format("submit {0} --batch {0} --count {1} --output out --quorum 1", app, count));
    run_jobs("answer");
  }

  void check_with(const std::string& text) {
    handle_by({.checker = script("check", "echo $$ >>started; " + text)});
  }

  [[nodiscard]] std::vector<pid_t> ids_in(const char* name) const {
    std::vector<pid_t> ids;
    const std::string text = fs::exists(folder() / name) ? read_file(folder() / name) : "";
    for (const std::string_view id : split(text, "\n")) ids.push_back(std::stoi(std::string(id)));
    return ids;
  }

  [[nodiscard]] bool has_done(const std::string& batch) const {
    return allot("wait " + batch + " --timeout 60").status == 0;
  }
};

bool has_ended(pid_t id) {
  const auto status = process_status(id);
  return status.empty() || status[0] == "Z";
}

TEST_CASE_METHOD(TwoApps, "a script that hangs holds up its own app alone", "[runner]") {
  check_with("sleep 600");
  return_jobs("app", 3);
  const FastCgiServer server(*this);
  REQUIRE(eventually([&] { return !ids_in("started").empty(); }));

  return_jobs("other", 20);

  CHECK(has_done("other"));
  REQUIRE(ids_in("started").size() == 1);
  CHECK_FALSE(has_ended(ids_in("started").front()));
}

TEST_CASE_METHOD(TwoApps, "a script and its children die with their server, and its job goes on",
                 "[runner]") {
  check_with("[ -e child ] || { timeout 600 sleep 600 & echo $! >child; wait; }");
  return_jobs("app", 1);
  FastCgiServer server(*this);
  REQUIRE(eventually([&] { return !ids_in("child").empty(); }));

  server.process.stop(GENERATE(SIGTERM, SIGKILL));

  CHECK(
      eventually([&] { return has_ended(ids_in("started")[0]) && has_ended(ids_in("child")[0]); }));
  const FastCgiServer next(*this);
  CHECK(has_done("app"));
}

TEST_CASE_METHOD(TwoApps, "an app's scripts run one at a time, however many servers there are",
                 "[runner]") {
  check_with("mkdir busy || touch overlapped; sleep 0.1; rmdir busy");
  return_jobs("app", 20);
  const FastCgiServer first(*this);
  const FastCgiServer second(*this);

  CHECK(has_done("app"));
  CHECK(ids_in("started").size() == 20);
  CHECK_FALSE(fs::exists(folder() / "overlapped"));
}

TEST_CASE_METHOD(TwoApps, "an app that opts in has that many scripts running at once", "[runner]") {
  check_with("until [ $(wc -l <started) -ge 3 ]; do sleep 0.05; done");
  types("app set app --parallel-scripts 3");
  return_jobs("app", 9);
  const FastCgiServer server(*this);

  CHECK(has_done("app"));
  CHECK(ids_in("started").size() == 9);
}

TEST_CASE_METHOD(TwoApps,
                 "a script that hangs gets no rival for its job, and ends when it is replaced",
                 "[runner]") {
  check_with("sleep 600");
  return_jobs("app", 4);
  const FastCgiServer server(*this);
  REQUIRE(eventually([&] { return !ids_in("started").empty(); }));

  types("app set app --parallel-scripts 4");
  return_jobs("other", 1);
  REQUIRE(has_done("other"));
  CHECK(ids_in("started").size() == 1);

  check_with("true");
  CHECK(has_done("app"));
}

TEST_CASE_METHOD(TwoApps, "a script may signal its own process group", "[runner]") {
  check_with("trap '' TERM; kill -TERM -$$; sleep 0.1");
  return_jobs("app", 1);
  settle();

  CHECK(fates() == "11");
}

TEST_CASE_METHOD(TwoApps, "a batch whose last jobs have ended unnoticed is completed", "[runner]") {
  return_jobs("app", 2);
  settle();
  execute("UPDATE batch SET state = 1");

  run_work(daemons::periodic_work, later(current_time(), Seconds{60}));

  CHECK(query("SELECT state FROM batch") == 2);
}

TEST_CASE_METHOD(TwoApps, "a slow script comes to a new job before the end of a long backlog",
                 "[runner]") {
  handle_by({.assimilator = script("take", "echo $ALLOT_BATCH >>order; sleep 0.1")});
  types("submit app --batch old --count 100");
  types("submit app --batch new");
  types("cancel old new");
  const FastCgiServer server(*this);

  REQUIRE(eventually([&] {
    return fs::exists(folder() / "order") && contains(read_file(folder() / "order"), "new");
  }));
  CHECK(read_file(folder() / "order").find("new") < 50 * std::string_view("old\n").size());
}

TEST_CASE_METHOD(TwoApps, "a script that cannot start rejects nothing", "[runner]") {
  check_with("true");
  return_jobs("app", 1);
  settle();
  write_file(folder() / "bin/app_checker", "#!/no/such/shell\n");
  types("submit app --batch later --output out --quorum 1");
  run_jobs("answer");
  settle();

  CHECK(fates() == "11 10");
  CHECK_THAT(story, Has("is postponed: cannot run"));
}

TEST_CASE_METHOD(TwoApps, "a long backlog hides neither an older job nor a newer one", "[runner]") {
  submit(300);
  execute(
      "UPDATE workunit SET transition_time = id, need_validate = 1, assimilate_state = 1, "
      "file_delete_state = 1");
  using enum db::Need;
  const auto ids =
      db::jobs_in_need(database(), GENERATE(transition, validation, assimilation, deletion),
                       {AppId{1}}, current_time(), 4);

  CHECK(std::ranges::is_permutation(
      ids, std::array{WorkunitId{1}, WorkunitId{2}, WorkunitId{299}, WorkunitId{300}}));
}

}  // namespace
}  // namespace allot::test
