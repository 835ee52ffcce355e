// Who gets a new version, and when its share grows or is halted.
#include <cmath>
#include <random>

#include <fmt/format.h>

#include "policy/rollouts/review.h"
#include "policy/rollouts/shares.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

using Stands = Rollout::Status;

TEST_CASE("a share is as large as it says, and a larger one only adds hosts", "[policy]") {
  std::mt19937 rng(GENERATE(range(1U, 20U)));
  AppVersion version{.app = static_cast<AppId>(1 + (rng() % 50)),
                     .number = static_cast<int>(rng() % 2000)};
  const std::int64_t first = 1 + static_cast<std::int64_t>(rng() % 4'000'000);
  const int hosts = GENERATE(40, 1000);
  std::set<HostId> before;
  for (const double share : {0.0, 5.0, 6.0, 50.0, 100.0}) {
    version.rollout.share = share;
    std::set<HostId> inside;
    for (std::int64_t id = first; id < first + hosts; ++id) {
      if (policy::is_in_share(HostId{id}, version)) inside.insert(HostId{id});
    }
    REQUIRE(static_cast<double>(inside.size()) == Approx(hosts * share / 100).margin(3));
    REQUIRE(std::ranges::includes(inside, before));
    before = inside;
  }
  CHECK(std::ssize(before) == hosts);
}

TEST_CASE("a host gets the latest version that is open to it", "[policy]") {
  Scenario scenario;
  scenario.add_jobs(1);
  for (const int version_number : {100, 101, 102}) scenario.add_version().number = version_number;
  std::vector<AppVersion>& versions = scenario.catalog.apps.at(first_app).versions;
  CHECK(scenario.decide().chosen().number() == 102);

  versions[2].rollout.share = 0;
  CHECK(scenario.decide().chosen().number() == 101);
  CHECK_THAT(scenario.decide().log, Has("is being tried on 0% of the computers"));

  versions[1].rollout = {.share = 99.9999, .status = Stands::worse};
  CHECK(scenario.decide().chosen().number() == 100);

  SECTION("but a job that names its version gets that one") {
    scenario.jobs[0].pinned_number = 102;
    CHECK(scenario.decide().chosen().number() == 102);
  }
  SECTION("and is told why if there is none") {
    versions[0].deprecated = true;
    CHECK_THAT(scenario.decide().reply.messages(), Has("being tried") || Has("held back"));
  }
}

// Version 1.01 is on trial since noon. Each host has an account of its own.
struct TrialFleet {
  using Rate = std::function<double(const TrackRecord&)>;

  explicit TrialFleet(int hosts, double share = 25) {
    app.versions = {{.id = VersionId{1}, .app = app.id, .number = 100},
                    {.id = VersionId{2},
                     .app = app.id,
                     .number = 101,
                     .rollout = {share, true, {}, noon, "", noon}}};
    for (int id = 1; id <= hosts; ++id) {
      records.push_back({HostId{id}, UserId{id}, false, id % 3 == 0 ? "Windows" : "Linux",
                         fmt::format("cpu{}", id % 7)});
    }
  }

  [[nodiscard]] bool tries_it(const TrackRecord& record) const {
    return policy::is_in_share(record.host, app.versions[1]);
  }

  // The failures are spread evenly.
  void run(int tasks, const Rate& with_new, double with_old = 0, TimePoint sent = noon) {
    for (TrackRecord& record : records) {
      const bool is_new = tries_it(record) && sent >= noon;
      const double rate = is_new ? with_new(record) : with_old;
      for (int i = 0; i < tasks; ++i) {
        const bool fails = std::floor((i + 1) * rate) > std::floor(i * rate);
        record.tasks.push_back({VersionId{is_new ? 2 : 1}, sent,
                                fails ? TrackRecord::Fate::error : TrackRecord::Fate::valid});
      }
    }
  }
  void run(int tasks, double with_new, double with_old = 0) {
    run(tasks, [=](const TrackRecord&) { return with_new; }, with_old);
  }

  [[nodiscard]] policy::Review review() const {
    return policy::review_rollout(app, 101, records, noon);
  }

  App app{.id = first_app};
  std::vector<TrackRecord> records;
};

TEST_CASE("a roll-out grows while it is no worse, and halts once it is", "[policy]") {
  struct Case {
    int hosts;
    int tasks;
    double with_new;
    double with_old;
    Stands status;
    double share;
  };
  const Case it = GENERATE(
      Case{40, 1, 0, 0, Stands::gathering, 25}, Case{40, 4, 0, 0, Stands::no_worse, 50},
      Case{40, 4, 0.5, 0, Stands::worse, 25}, Case{40, 30, 0.5, 0.5, Stands::no_worse, 50},
      Case{40, 30, 0, 0.9, Stands::no_worse, 50}, Case{40, 30, 1, 1, Stands::undecided, 50},
      Case{40, 30, 0.07, 0, Stands::undecided, 50}, Case{400, 30, 0.07, 0, Stands::worse, 25},
      Case{12, 10, 1, 0, Stands::worse, 25});
  TrialFleet fleet(it.hosts);
  fleet.run(it.tasks, it.with_new, it.with_old);
  CAPTURE(it.hosts, it.tasks, it.with_new, it.with_old);
  CHECK(fleet.review().status == it.status);
  CHECK(fleet.review().share == it.share);
}

TEST_CASE("a doubtful version is never given to every host", "[policy]") {
  TrialFleet fleet(20, 50);
  fleet.run(30, 0.07);
  CHECK(fleet.review().status == Stands::doubtful);
}

TEST_CASE("one account can neither halt nor promote a version, with however many hosts",
          "[policy]") {
  std::mt19937 rng(GENERATE(range(1U, 40U)));
  TrialFleet fleet(10 + static_cast<int>(rng() % 200));
  const bool slanders = GENERATE(true, false);
  constexpr UserId liar{999'999};
  for (TrackRecord& record : fleet.records) {
    if (rng() % 2 == 0) record.user = liar;
  }
  const int tasks = 1 + static_cast<int>(rng() % 100);
  fleet.run(tasks, [&](const TrackRecord& it) { return (it.user == liar) == slanders ? 1 : 0; });
  // It also speaks ill of the earlier version, if that suits it.
  for (TrackRecord& record : fleet.records) {
    if (record.user != liar || slanders || fleet.tries_it(record)) continue;
    for (TrackRecord::Entry& task : record.tasks) task.fate = TrackRecord::Fate::error;
  }
  CHECK(fleet.review().status != (slanders ? Stands::worse : Stands::no_worse));
}

TEST_CASE("the hosts of a trusted account each have a voice", "[policy]") {
  TrialFleet fleet(20);
  fleet.run(20, 0);
  for (TrackRecord& record : fleet.records) record.user = UserId{1};
  CHECK(fleet.review().status == Stands::too_few_owners);
  for (TrackRecord& record : fleet.records) record.trusted = true;
  CHECK(fleet.review().status == Stands::no_worse);
}

TEST_CASE("a share that holds too few hosts takes in the next one", "[policy]") {
  TrialFleet fleet(8, 1);
  for (int round = 0; round < 5; ++round) {
    fleet.run(10, 1);
    if (fleet.review().status == Stands::widened)
      fleet.app.versions[1].rollout.share = fleet.review().share;
  }
  CHECK(std::ranges::count_if(fleet.records, [&](const auto& it) { return fleet.tries_it(it); }) <=
        3);
  CHECK(fleet.review().status == Stands::worse);
}

TEST_CASE("hosts that failed before the release are not held against it", "[policy]") {
  TrialFleet fleet(60);
  const auto is_bad = [&](const TrackRecord& it) {
    return fleet.tries_it(it) && number(it.host) < 35;
  };
  fleet.run(20, [&](const TrackRecord& it) { return is_bad(it) ? 1 : 0; });
  REQUIRE(fleet.review().status == Stands::worse);
  for (TrackRecord& record : fleet.records) {
    if (is_bad(record))
      record.tasks.insert(record.tasks.end(), 3,
                          {VersionId{1}, later(noon, -one_day), TrackRecord::Fate::error});
  }
  CHECK(fleet.review().status == Stands::no_worse);
}

TEST_CASE("a halt names what the failing hosts have in common, if anything", "[policy]") {
  TrialFleet fleet(200);
  const std::string culprit = GENERATE("Windows", "cpu3", "");
  fleet.run(20, [&](const TrackRecord& it) {
    return culprit.empty() || it.os == culprit || it.cpu == culprit ? 0.8 : 0;
  });
  const policy::Review review = fleet.review();
  REQUIRE(review.status == Stands::worse);
  CHECK((review.cluster ? review.cluster->value : "") == culprit);
}

TEST_CASE("bad news that is slow to come holds a roll-out back, and still halts it", "[policy]") {
  using enum TrackRecord::Fate;
  TrialFleet fleet(200);
  fleet.run(20, 0);
  const auto spoil = [&](TrackRecord::Fate fate) {
    for (TrackRecord& record : fleet.records) {
      if (!fleet.tries_it(record) || record.os != "Windows") continue;
      for (TrackRecord::Entry& task : record.tasks) task.fate = fate;
    }
  };
  spoil(GENERATE(disputed, running));
  CHECK(fleet.review().status != Stands::no_worse);

  fleet.app.versions[1].rollout.since = later(noon, one_day);
  spoil(invalid);
  CHECK(fleet.review().status == Stands::worse);
}

TEST_CASE("one account's many tasks do not use up a stage", "[policy]") {
  TrialFleet fleet(40);
  fleet.run(100, 1);
  for (TrackRecord& record : fleet.records) {
    if (!fleet.tries_it(record)) continue;
    if (number(record.host) < 25) {
      record.user = UserId{999};
    } else {
      record.tasks = {{VersionId{2}, noon}};
    }
  }
  CHECK(fleet.review().share == 25);
}

TEST_CASE("a release for a rare platform does not wait for the other hosts", "[policy]") {
  TrialFleet fleet(100, 0.001);
  fleet.app.versions.push_back(
      {.id = VersionId{3}, .app = first_app, .number = 100, .platform = "common"});
  fleet.run(30, 0);
  for (TrackRecord& record : std::span(fleet.records).subspan(10)) {
    for (TrackRecord::Entry& task : record.tasks) task.version = VersionId{3};
  }
  CHECK(fleet.review().status == Stands::widened);
}

}  // namespace
}  // namespace allot::test
