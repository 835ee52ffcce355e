// Results do not become visible in the order of their ids.
#include "db/allot/indexing.h"

#include <array>
#include <memory>
#include <random>

#include "support/servers/serving.h"

namespace allot::test {
namespace {

// As the transitioner does.
void add_copy_of_first_job(db::Connection& connection, const std::string& name) {
  connection.execute(
      db::Sql("INSERT INTO result (workunitid, appid, server_state, name, xml_doc_in, xml_doc_out,"
              " stderr_out) VALUES (1, 1, 2, {}, '', '', '')",
              name));
}

TEST_CASE_METHOD(LiveProject, "a submission is seen though newer results were committed before it",
                 "[work]") {
  add_version();
  submit(600, "huge");
  execute("UPDATE workunit SET rsc_memory_bound = 1e12");
  fleet::Computer computer = new_computer();
  const config::Project files = config::load_project(folder());
  db::Connection submitter(files.options.database);

  project::submit(submitter, files, {.app = "app", .job_name = "late"}, [&](auto, auto) {
    add_copy_of_first_job(database(), "newer");
    CHECK(call(computer).tasks().empty());
  });

  CHECK(call(computer).tasks() == Names{"late_0"});
}

TEST_CASE_METHOD(LiveProject, "every result is filed, in whatever order transactions end",
                 "[work]") {
  submit(1);
  struct Writer {
    db::Connection connection;
    std::unique_ptr<db::Transaction> open;
  };
  const DatabaseLogin login = config::load_project(folder()).options.database;
  std::array writers{Writer{db::Connection(login)}, Writer{db::Connection(login)},
                     Writer{db::Connection(login)}};
  const auto file = [&] {
    while (!db::index_new_jobs(database(), db::newest_result(database()))) {
    }
  };
  file();

  std::mt19937_64 rng(1);
  int checks = 0;
  for (int step = 0; step < 400; ++step) {
    Writer& writer = writers.at(rng() % writers.size());
    if (!writer.open) writer.open = std::make_unique<db::Transaction>(writer.connection);
    add_copy_of_first_job(writer.connection, std::to_string(step));
    const auto fate = rng() % 6;
    if (fate < 3) writer.open->commit();
    if (fate < 4) writer.open.reset();
    file();
    if (std::ranges::any_of(writers, [](const Writer& one) { return one.open != nullptr; }))
      continue;
    ++checks;
    REQUIRE(query("SELECT COUNT(*) FROM allot_queue") == query("SELECT COUNT(*) FROM result"));
  }
  CHECK(checks > 50);
}

}  // namespace
}  // namespace allot::test
