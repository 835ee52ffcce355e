// The life cycle's pure rules, over seeded random histories of one job.
#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "policy/lifecycle/credit.h"
#include "policy/lifecycle/quorum.h"
#include "policy/lifecycle/transition.h"
#include "support/catch.h"

namespace allot::test {
namespace {

// Hosts take, fail, forget and falsify results, while the four daemons run in any order.
class JobHistory {
 public:
  explicit JobHistory(std::uint64_t seed, bool is_ours = false) : rng_(seed) {
    workunit.rules.is_ours = is_ours;
    workunit.target_nresults = workunit.quorum = 1 + below(3);
    workunit.max_errors = below(4);
    workunit.max_successes = workunit.quorum + below(4);
    workunit.max_total_results = workunit.max_successes + below(4);
    advance();
  }

  void take_a_step() {
    now_ += std::chrono::seconds{below(40)};
    Result& result = workunit.results[rng_() % workunit.results.size()];
    const int event = below(6);
    if (event == 0) send(result);
    if (event == 1) report(result);
    if (event == 2 && workunit.needs_validation) verdict_ = judged();
    // A verdict may be enforced long after it was reached, and more than once.
    if (event == 3) policy::enforce(verdict_, workunit, rows, {}, 100, now_);
    if (event == 4 && workunit.assimilation == Stage::ready) workunit.assimilation = Stage::done;
    if (event == 3 || workunit.transition_time <= now_ || event == 4) advance();
  }

  [[nodiscard]] bool is_right(const Result& result) const { return outputs_.at(result.id) == 0; }

  Workunit workunit{.name = "job", .estimate = {1e12}, .delay_bound = Seconds{1500}};
  CreditRows rows;
  bool has_known_accounts = false;  // They then take every result, and always succeed.
  bool steady = true;  // No second look changed anything, and no file went while it was needed.

 private:
  int below(int limit) { return static_cast<int>(rng_() % static_cast<unsigned>(limit)); }

  void send(Result& result) {
    if (result.state != ServerState::unsent || (workunit.rules.known_only && !has_known_accounts))
      return;
    result.established = has_known_accounts;
    result.state = ServerState::in_progress;
    result.host = HostId{number(result.id)};
    result.sent = now_;
    result.deadline = later(now_, has_known_accounts ? 365 * one_day : workunit.delay_bound);
    workunit.transition_time = std::min(workunit.transition_time, result.deadline);
    rows.hosts[result.host].user = UserId{1};
    rows.users.try_emplace(UserId{1});
  }

  // Late reports are taken too.
  void report(Result& result) {
    if (result.state != ServerState::in_progress && result.outcome != Outcome::no_reply) return;
    result.state = ServerState::over;
    result.outcome = !result.established && below(workunit.rules.is_ours ? 2 : 5) == 0
                         ? Outcome::client_error
                         : Outcome::success;
    result.received = workunit.transition_time = now_;
    outputs_[result.id] = !result.established && below(4) == 0 ? number(result.id) : 0;
  }

  policy::Judgement judged() {
    const auto output = [this](const Result& result) {
      steady = steady && (result.id != workunit.canonical || result.deletion == Stage::not_yet);
      return outputs_.at(result.id);
    };
    return policy::judge(
        workunit, {[=](const Result& result) { return output(result) % 4 != 3; },
                   [=](const Result& a, const Result& b) { return output(a) == output(b); }});
  }

  void advance() {
    policy::transition(workunit, rows, {.daily_quota = 100}, now_);
    for (std::size_t i = 0; i < workunit.results.size(); ++i)
      workunit.results[i].id = ResultId(i + 1);
    Workunit again = workunit;
    policy::transition(again, rows, {.daily_quota = 100}, now_);
    const bool has_open_result = std::ranges::any_of(
        workunit.results, [](const Result& result) { return result.state != ServerState::over; });
    steady = steady && again == workunit && workunit.transition_time > now_ &&
             (workunit.deletion == Stage::not_yet || !has_open_result);
  }

  std::mt19937_64 rng_;
  TimePoint now_{std::chrono::seconds{1'700'000'000}};
  std::map<ResultId, std::int64_t> outputs_;  // 0 is the right one.
  policy::Judgement verdict_;
};

TEST_CASE("whatever hosts do, a job ends within its limits and each copy is paid once", "[life]") {
  int answered = 0;
  int failed = 0;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    JobHistory history(seed);
    for (int step = 0; step < 1500; ++step) history.take_a_step();
    const Workunit& workunit = history.workunit;

    REQUIRE(history.steady);
    REQUIRE(workunit.has_canonical_result() != (workunit.error_mask != 0));
    REQUIRE(workunit.deletion == Stage::ready);
    REQUIRE(std::ssize(workunit.results) <= workunit.max_total_results);
    ++(workunit.has_canonical_result() ? answered : failed);
    if (workunit.has_canonical_result() && workunit.quorum > 1)
      REQUIRE(history.is_right(*workunit.canonical_result()));

    std::set<std::string> names;
    double granted = 0;
    for (const Result& result : workunit.results) {
      REQUIRE(names.insert(result.name).second);
      REQUIRE_FALSE(result.awaits_check());
      REQUIRE((result.credit > 0) == (result.validation == Validation::valid));
      granted += result.credit;
    }
    REQUIRE(history.rows.users.at(UserId{1}).credit.total == Approx(granted));
  }
  CHECK(answered > 100);
  CHECK(failed > 20);
}

TEST_CASE("whatever strangers do, one of our jobs does not fail, and their share is bounded",
          "[life]") {
  int held_back = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    JobHistory history(seed, true);
    const Workunit& workunit = history.workunit;
    for (int step = 0; step < 1000; ++step) history.take_a_step();
    REQUIRE(workunit.error_mask == 0);
    REQUIRE(std::ranges::count(workunit.results, ServerState::over, &Result::state) <=
            workunit.max_total_results + workunit.target_nresults);
    held_back += workunit.has_canonical_result() ? 0 : 1;

    history.has_known_accounts = true;
    for (int step = 0; step < 1500; ++step) history.take_a_step();
    REQUIRE(history.steady);
    REQUIRE(workunit.has_canonical_result());
  }
  CHECK(held_back > 50);
}

TEST_CASE("a day at 2 GFLOPS earns 400, and teaches the host's record", "[life]") {
  const Workunit workunit{.estimate = {86400e9}};
  Result result{
      .host = HostId{1}, .version = VersionId{1}, .elapsed = one_day, .peak_speed = {2e9}};
  CreditRows rows;
  const HostAppVersion& record = rows.host_versions[CreditRows::key(workunit, result)];
  rows.versions[result.version] = {};

  CHECK(policy::appraise(rows, workunit, {}, std::vector{&result}, TimePoint{}) == Approx(400));
  CHECK(record.pfc.mean == Approx(2));
  CHECK(record.seconds_per_flop.mean == Approx(1e-9));
}

TEST_CASE("a host that has run no benchmark is paid as an average one, and is no sample",
          "[policy]") {
  Result result{
      .host = HostId{1}, .version = VersionId{1}, .elapsed = Seconds{1000}, .peak_speed = {1e9}};
  Workunit workunit;
  workunit.estimate = {4.3e12};
  CreditRows rows;
  rows.host_versions[CreditRows::key(workunit, result)];
  rows.versions[result.version];
  CHECK(policy::appraise(rows, workunit, {}, std::array{&result}, {}) == Approx(9.95).margin(0.01));
  CHECK(rows.versions.at(result.version).pfc.count == 0);
}

}  // namespace
}  // namespace allot::test
