// Which of a batch's jobs get a backup copy.
#include "policy/batches/foresight.h"

#include <random>
#include <set>

#include "support/catch.h"

namespace allot::test {
namespace {

constexpr TimePoint moment{std::chrono::seconds{1'800'000'000}};
constexpr Seconds ten_minutes{600};

// An hour old, with tasks of ten minutes, and hosts that call every five.
struct EndingBatch {
  EndingBatch() {
    for (int i = 0; i < 20; ++i)
      view.returns.push_back({HostId{99}, later(moment, -2 * ten_minutes),
                              later(moment, -ten_minutes), ten_minutes, ten_minutes});
  }

  void fly(int job, int host, Seconds out_for, Seconds silent_for = {},
           Seconds nominal = ten_minutes) {
    view.flights.push_back({WorkunitId{job}, HostId{host}, later(moment, -out_for), nominal});
    view.hosts[HostId{host}] = {later(moment, -silent_for), 4};
    view.jobs.try_emplace(WorkunitId{job});
  }

  [[nodiscard]] policy::Foresight foresee() const {
    return policy::foresee(view, Seconds{300}, moment);
  }

  BatchView view{.started = later(moment, -6 * ten_minutes), .size = 100, .fleet = {8, 32}};
};

TEST_CASE_METHOD(EndingBatch, "a task is backed up only if it is expected long after the others",
                 "[policy]") {
  fly(1, 1, Seconds{});
  fly(2, 2, ten_minutes, Seconds{100});
  fly(3, 3, 2 * ten_minutes, 2 * ten_minutes);
  fly(4, 4, 5 * ten_minutes);
  fly(5, 5, Seconds{}, {}, 6 * ten_minutes);

  std::map<std::int64_t, Straggle> found;
  for (const Backup& backup : foresee().backups) found[number(backup.job)] = backup.why;
  CHECK(found == std::map<std::int64_t, Straggle>{
                     {3, Straggle::silent}, {4, Straggle::overdue}, {5, Straggle::slow}});

  view.unsent = 100;
  CHECK(foresee().backups.empty());
}

TEST_CASE_METHOD(EndingBatch, "long jobs are not all run twice", "[policy]") {
  for (int job = 1; job <= 40; ++job) fly(job, job, 5 * ten_minutes);
  CHECK(foresee().backups.size() == 4);
}

TEST_CASE_METHOD(EndingBatch, "a large fleet is not asked to call more than ten times a second",
                 "[policy]") {
  CHECK(foresee().outlook.interval == Seconds{60});
  view.fleet = {50'000, 200'000};
  CHECK(policy::foresee(view, {}, moment).outlook.interval == Seconds{5000});
}

TEST_CASE("however its hosts behave, a job gets a bounded number of backups, one at a time",
          "[policy]") {
  std::size_t backups = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 rng(seed);
    const auto some_time = [&] { return ten_minutes * static_cast<double>(rng() % 12); };
    EndingBatch batch;
    int hosts = 0;
    for (int job = 1; job <= 10; ++job) {
      batch.fly(job, ++hosts, some_time(), some_time());
      batch.view.jobs[WorkunitId{job}] = {static_cast<int>(rng() % 2), rng() % 4 == 0};
    }
    std::map<WorkunitId, int> added;
    for (int round = 0; round < 10; ++round) {
      std::set<WorkunitId> in_round;
      for (const Backup& backup : batch.foresee().backups) {
        const BatchView::Job& job = batch.view.jobs.at(backup.job);
        REQUIRE((job.wanted > 0 && !job.has_unsent && in_round.insert(backup.job).second));
        REQUIRE(++added[backup.job] <= 3);
        batch.fly(static_cast<int>(backup.job), ++hosts, some_time(), some_time());
        ++backups;
      }
    }
  }
  CHECK(backups > 500);
}

}  // namespace
}  // namespace allot::test
