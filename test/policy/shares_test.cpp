// How submitters share a small fleet, whose hosts run their tasks in the order in which they came.
#include <cstdlib>
#include <random>

#include <fmt/ranges.h>

#include "policy/decide.h"
#include "policy/versions/catalog.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"
#include "wire/request.h"

namespace allot::test {
namespace {

// It never runs out of jobs. The first party is the admin.
struct Party {
  int minutes = 1;
  double claimed = 1;  // Its estimate over the truth.
  double quota = 1;
  int priority = 0;
  int batch_size = 1'000'000;
  int joins_at = 0;  // In minutes.
};

struct FleetShape {
  int hosts = 8;
  int cpus = 4;
  double buffer_days = 0.6;  // A host calls when a sixth of it is left.
};

class SharedFleet {
 public:
  SharedFleet(const FleetShape& shape, std::vector<Party> parties, std::uint64_t seed = 1)
      : shape_(shape),
        parties_(std::move(parties)),
        hosts_(static_cast<std::size_t>(shape.hosts)),
        sent_(parties_.size()),
        minutes_(parties_.size()),
        seeds_(seed) {
    scenario_.add_version();
    scenario_.config = "<daily_result_quota>0</daily_result_quota><ignore_delay_bound/>";
    scenario_.computer.cpus = shape.cpus;
    request_ = wire::read_request(scenario_.computer.request());
    request_.tasks.reset();
    settings_ = scenario_.project().options.scheduling;
    settings_.limit_risk = settings_.count_queue = false;
    settings_.tasks_per_reply = jobs_on_offer / shape.cpus;
    policy::complete(scenario_.catalog, {});
    use_.cpus = shape.hosts * shape.cpus;
  }

  // Each party's part of all the CPU time of so many further days.
  std::vector<double> run(double days) {
    std::ranges::fill(minutes_, 0);
    const int length = static_cast<int>(days * 1440);
    for (const int end = minute_ + length; minute_ < end; ++minute_) {
      while (queues_.size() < parties_.size() && parties_[queues_.size()].joins_at <= minute_)
        join();
      for (Member& host : hosts_) call(host);
      for (Member& host : hosts_) compute(host);
    }
    std::vector<double> parts = minutes_;
    for (double& part : parts) part /= use_.cpus * length;
    return parts;
  }

 private:
  static constexpr int jobs_on_offer = 128;

  struct Member {
    std::vector<HeldTask> held;
    std::vector<int> minutes_left;
    double estimated = 0;  // The seconds that it expects its tasks to take.
    bool filling = false;
    int next_call = 0;
  };

  void join() {
    const auto owner = std::ssize(queues_);
    const Party& party = parties_[queues_.size()];
    if (owner > 0) use_.quotas[UserId{owner}] = party.quota;
    scenario_.jobs.clear();
    scenario_.add_jobs(jobs_on_offer, 60 * party.minutes * party.claimed,
                       {.priority = party.priority, .stream = owner});
    queues_.push_back(queues_of(scenario_.jobs).at(0));
    label_jobs(queues_.size() - 1);
  }

  void label_jobs(std::size_t party) {
    int index = sent_[party];
    for (SendableResult& job : queues_[party].jobs)
      job.batch = 1 + static_cast<int>(party) + (10 * (index++ / parties_[party].batch_size));
  }

  void call(Member& host) {
    const double buffer = shape_.buffer_days * one_day.count() * shape_.cpus;
    const double idle = std::max<double>(0, shape_.cpus - static_cast<int>(host.held.size()));
    host.filling = host.estimated < (host.filling ? buffer : buffer / 6);
    if (idle == 0 && (!host.filling || minute_ < host.next_call)) return;
    request_.demands[cpu_resource] = {.seconds = {std::max(1.0, buffer - host.estimated)},
                                      .instances = {idle}};
    policy::Snapshot snapshot{.request = request_,
                              .catalog = scenario_.catalog,
                              .settings = settings_,
                              .now = noon,
                              .held = std::move(host.held),
                              .fleet_use = &use_};
    const Plan plan = policy::decide(snapshot, {queues_, {}, {}}, policy::Rng(seeds_()));
    host.held = std::move(snapshot.held);
    if (std::ssize(plan.tasks) < jobs_on_offer) host.next_call = minute_ + 20;
    for (const Task& task : plan.tasks) {
      const auto party = static_cast<std::size_t>(task.job.stream);
      host.held.push_back({.job = task.job, .version = VersionId{1}});
      host.minutes_left.push_back(parties_[party].minutes);
      host.estimated += task.job.estimate.value / 1e9;
      BatchUse& batch = use_.batches[task.job.batch];
      batch.owner = UserId{task.job.stream};
      ++batch.cpus_held;
      ++sent_[party];
    }
    for (std::size_t party = 0; party < queues_.size(); ++party) label_jobs(party);
  }

  void compute(Member& host) {
    for (auto i = std::min<std::ptrdiff_t>(shape_.cpus, std::ssize(host.held)); i-- > 0;) {
      const SendableResult& job = host.held.begin()[i].job;
      const auto party = static_cast<std::size_t>(job.stream);
      ++minutes_[party];
      if (--host.minutes_left.begin()[i] > 0) continue;
      BatchUse& batch = use_.batches[job.batch];
      batch.task_time = Seconds{60 * parties_[party].minutes};
      --batch.cpus_held;
      if (++batch.successes == parties_[party].batch_size) use_.batches.erase(job.batch);
      host.estimated -= job.estimate.value / 1e9;
      host.held.erase(host.held.begin() + i);
      host.minutes_left.erase(host.minutes_left.begin() + i);
    }
  }

  FleetShape shape_;
  std::vector<Party> parties_;
  std::vector<Member> hosts_;
  std::vector<int> sent_;
  std::vector<double> minutes_;
  std::mt19937_64 seeds_;
  Scenario scenario_;
  Request request_;
  Settings settings_;
  FleetUse use_;
  std::vector<JobQueue> queues_;
  int minute_ = 0;
};

TEST_CASE("each party gets its part of the computing, whatever its jobs and claims", "[shares]") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    std::mt19937_64 rng(seed);
    const auto one_of = [&]<class T>(std::initializer_list<T> values) {
      return values.begin()[rng() % values.size()];
    };
    const FleetShape shape{6, one_of({1, 2, 4}), one_of({0.0, 0.1})};
    std::vector<Party> parties(one_of({2U, 3U}));
    double quotas = 0;
    for (Party& party : parties) {
      party = {.minutes = one_of({4, 15, 60}),
               .claimed = one_of({1.0, 0.2, 5.0}),
               .quota = &party == parties.data() ? 1 : one_of({1.0, 3.0}),
               .priority = one_of({0, 1000})};
      quotas += party.quota;
    }
    SharedFleet fleet(shape, parties, seed);
    fleet.run(0.5);
    const std::vector<double> parts = fleet.run(4);

    CAPTURE(seed, parts);
    double busy = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      CHECK(parts[i] == Approx(parties[i].quota / quotas).margin(0.08));
      busy += parts[i];
    }
    CHECK(busy == Approx(1));
  }
}

// With ALLOT_TEST_SHARE_DAYS, this prints the figures of docs/explanation/job-choice.md.
TEST_CASE("a submitter can neither crowd the admin out nor be crowded out", "[shares]") {
  const auto [name, shape, admin, other] = GENERATE(table<std::string, FleetShape, Party, Party>({
      {"ten hours", {}, {.minutes = 1}, {.minutes = 600}},
      {"no buffer", {.buffer_days = 0}, {.minutes = 1}, {.minutes = 600}},
      {"false estimate", {}, {.minutes = 10}, {.minutes = 600, .claimed = 1e-4}},
      {"false estimate on single CPUs",
       {32, 1},
       {.minutes = 10},
       {.minutes = 600, .claimed = 1e-4}},
      {"priority", {}, {.minutes = 10}, {.minutes = 10, .priority = 1'000'000}},
      {"batches of one", {}, {.minutes = 10}, {.minutes = 600, .claimed = 1e-4, .batch_size = 1}},
      {"batches of 20", {}, {.minutes = 10}, {.minutes = 600, .claimed = 1e-4, .batch_size = 20}},
      {"quota", {}, {.minutes = 60}, {.minutes = 10, .quota = 3}},
      {"latecomer", {}, {.minutes = 60}, {.minutes = 10, .joins_at = 1440}},
  }));
  const char* days = std::getenv("ALLOT_TEST_SHARE_DAYS");
  // Buffers that are full of very short tasks are slow to simulate.
  SharedFleet fleet(
      shape, {days == nullptr ? Party{.minutes = std::max(20, admin.minutes)} : admin, other});
  fleet.run(other.joins_at / 1440.0);
  const double first_day = fleet.run(1)[1];
  const double later_days = fleet.run(days != nullptr ? std::stod(days) : 3)[1];
  if (days != nullptr) fmt::print("{}: {:.2f}, then {:.2f}\n", name, first_day, later_days);

  INFO(name);
  const double fair = other.quota / (1 + other.quota);
  CHECK(first_day < fair + 0.2);
  CHECK(later_days == Approx(fair).margin(0.15));
}

// Eight hosts of four CPUs, second by second. Calls are seven seconds apart, and the batches are
// measured every five. Party n has the batch n + 1, and the first is the admin.
class BriskFleet {
 public:
  struct Batch {
    int seconds = 1;
    double unsent = 1e6;  // What its outlook always says.
  };

  BriskFleet(std::vector<Batch> batches, bool has_submitter)
      : batches_(std::move(batches)), has_submitter_(has_submitter) {
    scenario_.add_version();
    scenario_.config = "<daily_result_quota>0</daily_result_quota><ignore_delay_bound/>";
    scenario_.computer.cpus = cpus;
    request_ = wire::read_request(scenario_.computer.request());
    request_.tasks.reset();
    settings_ = scenario_.project().options.scheduling;
    settings_.limit_risk = settings_.count_queue = false;
    settings_.tasks_per_reply = 25;
    settings_.min_sendwork_interval = {};
    policy::complete(scenario_.catalog, {});
    for (int party = 0; const Batch& batch : batches_) {
      scenario_.add_jobs(100, batch.seconds, {.batch = party + 1, .stream = party});
      outlooks_[party + 1] = {.unsent = batch.unsent, .fleet_cpus = truth_.cpus};
      truth_.batches[party + 1] = {.owner = UserId{party}, .task_time = Seconds{batch.seconds}};
      ++party;
    }
    queues_ = queues_of(scenario_.jobs);
  }

  // Each party's part of all the CPU time of so many further seconds.
  std::vector<double> run(int seconds) {
    std::vector<double> parts(batches_.size());
    for (const int end = second_ + seconds; second_ < end; ++second_) {
      if (second_ % 5 == 0) measured_ = truth_;
      for (int turn = second_; Member & host : hosts_) {
        if (turn++ % 7 == 0) call(host);
        for (auto i = std::min<std::ptrdiff_t>(cpus, std::ssize(host.held)); i-- > 0;) {
          const SendableResult& job = host.held.begin()[i].job;
          parts[static_cast<std::size_t>(job.stream)] += 1 / (truth_.cpus * seconds);
          if (--host.seconds_left.begin()[i] > 0) continue;
          host.to_report.push_back(job.batch);
          host.held.erase(host.held.begin() + i);
          host.seconds_left.erase(host.seconds_left.begin() + i);
        }
      }
    }
    return parts;
  }

 private:
  static constexpr int cpus = 4;

  struct Member {
    std::vector<HeldTask> held;
    std::vector<int> seconds_left;
    std::vector<int> to_report;  // Their batches.
  };

  void call(Member& host) {
    for (const int batch : std::exchange(host.to_report, {})) {
      ++truth_.batches[batch].successes;
      --truth_.batches[batch].cpus_held;
    }
    double missing = cpus * 120;
    for (const int left : host.seconds_left) missing -= std::min(left, 120);
    const double idle = std::max(0, cpus - static_cast<int>(host.held.size()));
    if (missing <= 0 && idle == 0) return;
    request_.demands[cpu_resource] = {.seconds = {std::max(1.0, missing)}, .instances = {idle}};
    const policy::Snapshot snapshot{.request = request_,
                                    .catalog = scenario_.catalog,
                                    .settings = settings_,
                                    .now = noon,
                                    .held = host.held,
                                    .outlooks = &outlooks_,
                                    .fleet_use = has_submitter_ ? &measured_ : nullptr};
    for (const Task& task :
         policy::decide(snapshot, {queues_, {}, {}}, policy::Rng(seeds_())).tasks) {
      host.held.push_back({.job = task.job, .version = VersionId{1}});
      host.seconds_left.push_back(batches_[static_cast<std::size_t>(task.job.stream)].seconds);
      ++truth_.batches[task.job.batch].cpus_held;
    }
  }

  std::vector<Batch> batches_;
  bool has_submitter_;
  std::vector<Member> hosts_{8};
  std::mt19937_64 seeds_{std::mt19937_64::default_seed + batches_.size()};
  Scenario scenario_;
  Request request_;
  Settings settings_;
  Outlooks outlooks_;
  FleetUse truth_{.quotas = {{UserId{1}, 1}}, .cpus = 8 * cpus};
  FleetUse measured_;
  std::vector<JobQueue> queues_;
  int second_ = 0;
};

void print_figure(std::string_view name, int seconds, const std::vector<double>& parts) {
  if (std::getenv("ALLOT_TEST_SHARE_DAYS") != nullptr)
    fmt::print("{}, with jobs of {} s: {:.2f}\n", name, seconds, fmt::join(parts, " and "));
}

TEST_CASE("short jobs keep their CPUs busy beside a paced batch, which keeps its part",
          "[shares]") {
  const int seconds = GENERATE(1, 5);
  const int long_seconds = GENERATE(36'000, 200);
  BriskFleet fleet({{.seconds = seconds}, {.seconds = long_seconds, .unsent = 14}}, true);
  fleet.run(300);
  const std::vector<double> parts = fleet.run(1500);
  print_figure(fmt::format("beside paced jobs of {} s", long_seconds), seconds, parts);

  CAPTURE(seconds, long_seconds, parts);
  CHECK(parts[0] + parts[1] > 0.97);
  CHECK(parts[1] == Approx(0.5).margin(0.12));
}

TEST_CASE("a lone batch of short jobs starts about as well as without submitters", "[shares]") {
  const int seconds = GENERATE(1, 5);
  const double without = BriskFleet({{.seconds = seconds}}, false).run(180)[0];
  const double with = BriskFleet({{.seconds = seconds}}, true).run(180)[0];
  print_figure("alone, without and with submitters", seconds, {without, with});

  CHECK(with > 0.9 * without);
}

// One request of a host with four CPUs. Users 1 and 2 are submitters, and each user has one batch.
struct OneTurn : Scenario {
  OneTurn() {
    add_version();
    config = "<allot_limit_risk>0</allot_limit_risk>";
    computer.seconds = 50'000;
    for (int user = 1; user <= 3; ++user)
      use.batches[user] = {.owner = UserId{user}, .successes = 1000, .task_time = Seconds{1000}};
  }

  void add(int count, int user, int priority = 0) {
    add_jobs(count, 1000, {.priority = priority, .batch = user, .stream = user});
  }

  [[nodiscard]] std::vector<std::int64_t> owners(std::uint64_t seed = 1) {
    const config::Project files = project();
    const Request request = wire::read_request(computer.request());
    policy::complete(catalog, {});
    const policy::Snapshot snapshot{.request = request,
                                    .catalog = catalog,
                                    .settings = files.options.scheduling,
                                    .now = noon,
                                    .outlooks = &outlooks,
                                    .fleet_use = &use};
    std::vector<std::int64_t> sent;
    for (const Task& task :
         policy::decide(snapshot, {queues_of(jobs), {}, {}}, policy::Rng(seed)).tasks)
      sent.push_back(task.job.stream);
    return sent;
  }

  FleetUse use{.quotas = {{UserId{1}, 1}, {UserId{2}, 1}}, .cpus = 4};
  Outlooks outlooks;
};

TEST_CASE_METHOD(OneTurn, "all who are not submitters have one queue, by priority and age",
                 "[shares]") {
  add(2, 0);
  add(2, 3);
  add(1, 4, 5);
  computer.instances = 4;
  use.batches[0] = use.batches[4] = use.batches[3];

  CHECK(owners() == std::vector<std::int64_t>{4, 0, 0, 3, 3});
}

TEST_CASE_METHOD(OneTurn, "a batch that has not been timed keeps CPUs busy, and fills no buffer",
                 "[shares]") {
  use.batches.clear();
  computer.instances = 4;
  add(100, 1);
  CHECK(owners() == std::vector<std::int64_t>{1, 1, 1, 1});
  add(100, 2);
  CHECK(owners() == std::vector<std::int64_t>{1, 2, 1, 2});

  use.cpus = 40;
  use.batches[1] = {.owner = UserId{1}, .cpus_held = 20};
  CHECK(owners() == std::vector<std::int64_t>{2, 2, 1, 1});
}

TEST_CASE_METHOD(OneTurn,
                 "short tasks are queued for the time between calls in a fleet of any size",
                 "[shares]") {
  add_jobs(100, 5, {.batch = 1, .stream = 1});
  config += "<min_sendwork_interval>0</min_sendwork_interval>";
  use.cpus = 4000;
  use.batches[1] = {
      .owner = UserId{1}, .successes = 50, .task_time = Seconds{5}, .cpus_held = 5000};
  CHECK(owners().size() == 20);

  // One quick job says little about the rest.
  use.batches[1].successes = 1;
  CHECK(owners().size() == 8);
}

TEST_CASE_METHOD(OneTurn, "the fleet's CPUs do not limit what a GPU may queue", "[shares]") {
  add_version("cuda_fermi");
  computer.seconds = 0;
  computer.gpus_xml = Card{.seconds = 50'000}.xml();
  add(100, 1);
  use.cpus = 4000;
  use.batches[1].successes = 20;
  use.batches[4] = {.owner = UserId{1}, .cpus_held = 8000};
  CHECK(owners().size() == 6);

  use.batches[1].successes = 0;
  CHECK(owners().size() == 1);
}

TEST_CASE_METHOD(OneTurn, "a batch near its end keeps buffers short, and loses no turns by it",
                 "[shares]") {
  add(100, 1);
  add(10, 2);
  outlooks[2] = {.unsent = 10, .fleet_cpus = 40};
  std::ptrdiff_t paced = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const auto sent = owners(seed);
    REQUIRE(sent.size() == 4);
    paced += std::ranges::count(sent, 2);
  }
  CHECK(paced == Approx(200).margin(30));
}

}  // namespace
}  // namespace allot::test
