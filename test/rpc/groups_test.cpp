// When a request waits for company, and what it does not wait for.
#include <future>
#include <random>

#include "base/text.h"
#include "rpc/gathering.h"
#include "support/catch.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

using namespace std::chrono_literals;
using rpc::Gathering;

struct Gathered {
  double mean_size = 0;
  Seconds mean_wait{};
  Seconds longest_wait{};
};

// Each group takes 3 ms. Without a `gap`, one caller sends each request when the last is answered.
Gathered gather_calls(const std::function<Gathering::Clock::duration()>& gap) {
  constexpr int groups = 3000;
  Gathering gathering;
  Gathered sums;
  Gathering::Clock::time_point next{1h};
  for (int group = 0; group < groups; ++group) {
    const auto first = next;
    auto start = first;
    std::size_t size = 0;
    while (next <= start) {
      gathering.note_arrival(next);
      start = std::max(next, gathering.start_of(++size, first));
      next = gap ? next + gap() : start + 3ms;
    }
    gathering.note_start(size);
    sums = {sums.mean_size + (static_cast<double>(size) / groups),
            sums.mean_wait + (Seconds(start - first) / groups),
            std::max<Seconds>(sums.longest_wait, start - first)};
  }
  return sums;
}

TEST_CASE("under steady load calls wait for company, and otherwise they do not", "[groups]") {
  std::mt19937 rng(GENERATE(1U, 2U, 3U));
  const auto at_random = [&](double rate) {
    return gather_calls([&] {
      return std::chrono::ceil<Gathering::Clock::duration>(
          Seconds{std::exponential_distribution<>(rate)(rng)});
    });
  };
  CHECK(at_random(100).mean_size > 4.5);
  CHECK(at_random(320).mean_size > 12);
  CHECK(at_random(320).longest_wait <= 50ms);
  CHECK(at_random(2).longest_wait == 0s);
  CHECK(gather_calls([] { return 10ms; }).mean_size > 5);
  CHECK(gather_calls({}).mean_wait < 0.15ms);
}

TEST_CASE_METHOD(WorkingProject, "a request that needs a locked row holds up no other",
                 "[groups]") {
  configure("<allot_db_timeout>120</allot_db_timeout>");
  fleet::Computer other = new_computer();
  call(computer);
  call(other);
  keep_scheduler();
  std::string cross_project_id;
  execute("BEGIN");
  SECTION("its host's") { execute("UPDATE host SET timezone = 1 WHERE id = 1"); }
  SECTION("its user's, for a new host") {
    execute("UPDATE user SET country = 'x' WHERE id = 1");
    computer = {.key = computer.key, .name = "second", .seconds = 1};
  }
  SECTION("its user's, for a new cross-project id") {
    execute("UPDATE user SET country = 'x' WHERE id = 1");
    cross_project_id = "<cross_project_id>abc</cross_project_id>";
  }
  SECTION("a row that it reports, if it is huge") {
    execute("UPDATE result SET opaque = 1 WHERE id = 1");
    computer.finish_all();
    for (int i = 0; i < 600; ++i) computer.finished.push_back({fmt::format("gone_{}", i)});
  }
  db::Connection watcher(config::load_project(folder()).options.database);
  const auto waits = [&] {
    return watcher.value<double>(
        db::Sql("SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE 'SELECT%FOR "
                "UPDATE' AND id <> CONNECTION_ID()"));
  };
  auto held_up = std::async(std::launch::async, [&] {
    return post(
        replace_all(computer.request(), "<authenticator>", cross_project_id + "<authenticator>"));
  });
  (void)held_up.wait_for(500ms);

  CHECK(call(other).tasks().size() == 1);
  CHECK(held_up.wait_for(0s) == std::future_status::timeout);
  CHECK(waits() == (computer.finished.empty() ? 0 : 1));
  execute("COMMIT");
  CHECK(held_up.get().tasks().size() == 1);
}

}  // namespace
}  // namespace allot::test
