// Statements that share a round trip.
#include <random>

#include "db/core/bulk.h"
#include "support/catch.h"
#include "support/live_project.h"

namespace allot::test {
namespace {

struct Notebook : LiveProject {
  Notebook() { execute("CREATE TABLE note (id INT PRIMARY KEY, body BLOB)"); }

  // Runs random statements, and returns all that they answered.
  std::vector<std::string> transcript(std::uint32_t seed, db::Pipelined pipelined) {
    static constexpr std::array texts{"plain", "'; DROP TABLE note; --", ";", "\\'; /*"};
    std::mt19937 rng(seed);
    std::vector<std::string> answers;
    const auto count = [&](std::size_t rows) { answers.push_back(std::to_string(rows)); };
    const auto list = [&](db::Row& row) { answers.push_back(row.get<std::string>()); };
    execute("DELETE FROM note");
    db::Connection& connection = database();
    db::Transaction transaction(connection, pipelined);
    for (int step = 0; step < 40; ++step) {
      const auto id = rng() % 6;
      // The long ones fill a trip.
      const std::string body = rng() % 8 == 0 ? std::string(60'000, ';') : texts.at(rng() % 4);
      const db::Sql change = rng() % 2 == 0
                                 ? db::Sql("REPLACE INTO note VALUES ({}, {})", id, body)
                                 : db::Sql("UPDATE note SET body = {} WHERE id <= {}", body, id);
      const db::Sql reading("SELECT CRC32(body) FROM note WHERE id >= {} ORDER BY id", id);
      switch (rng() % 8) {
        case 0:
          count(connection.execute(change));
          break;
        case 1:
          connection.each(reading, list);
          break;
        case 2:
        case 3:
          connection.defer_each(reading, list);
          break;
        default:
          connection.defer(change, count);
      }
    }
    transaction.commit();
    return answers;
  }
};

TEST_CASE_METHOD(Notebook, "deferred statements answer as they would one by one", "[groups]") {
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    const auto expected = transcript(seed, db::Pipelined::no);
    REQUIRE(expected.size() > 20);
    REQUIRE(transcript(seed, db::Pipelined::yes) == expected);
  }
}

TEST_CASE_METHOD(Notebook, "a deferred statement that fails takes its transaction with it",
                 "[groups]") {
  db::Connection& connection = database();
  {
    db::Transaction transaction(connection, db::Pipelined::yes);
    connection.defer(db::Sql("INSERT INTO note VALUES (1, 'first')"));
    SECTION("in the server") { connection.defer(db::Sql("INSERT INTO note VALUES (1, 'again')")); }
    SECTION("by missing a row") {
      const std::array changes{db::RowChange{1, {{"body", "a"}}},
                               db::RowChange{9, {{"body", "b"}}}};
      db::update_all_rows(connection, "note", changes, db::Sql("TRUE"));
    }
    connection.defer_each(db::Sql("SELECT id FROM note"), [](db::Row&) {});
    CHECK_THROWS_AS(transaction.commit(), db::Error);
  }

  CHECK(query("SELECT COUNT(*) FROM note") == 0);
}

}  // namespace
}  // namespace allot::test
