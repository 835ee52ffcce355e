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

using life::Copy;
using life::Stage;

// Hosts take, fail, forget and falsify copies, while the four daemons run in any order.
class JobHistory {
 public:
  explicit JobHistory(std::uint64_t seed) : rng_(seed) {
    work.wanted = work.quorum = 1 + below(3);
    work.max_errors = below(4);
    work.max_successes = work.quorum + below(4);
    work.max_copies = work.max_successes + below(4);
    advance();
  }

  void take_a_step() {
    now_ += std::chrono::seconds{below(40)};
    Copy& copy = work.copies[rng_() % work.copies.size()];
    const int event = below(6);
    if (event == 0) send(copy);
    if (event == 1) report(copy);
    if (event == 2 && work.needs_validation) verdict_ = judged();
    // A verdict may be enforced long after it was reached, and more than once.
    if (event == 3) life::enforce(verdict_, work, ledger, {}, 100, now_);
    if (event == 4 && work.assimilation == Stage::ready) work.assimilation = Stage::done;
    if (event == 3 || work.next_look <= now_ || event == 4) advance();
  }

  [[nodiscard]] bool is_right(const Copy& copy) const { return outputs_.at(copy.id) == 0; }

  life::Work work{.name = "job", .estimate = {1e12}, .delay_bound = Seconds{1500}};
  life::Ledger ledger;
  bool steady = true;  // No second look changed anything, and no file went while it was needed.

 private:
  int below(int limit) { return static_cast<int>(rng_() % static_cast<unsigned>(limit)); }

  void send(Copy& copy) {
    if (copy.state != ServerState::unsent) return;
    copy.state = ServerState::in_progress;
    copy.host = HostId{number(copy.id)};
    copy.sent = now_;
    copy.deadline = later(now_, work.delay_bound);
    work.next_look = std::min(work.next_look, copy.deadline);
    ledger.hosts[copy.host].user = UserId{1};
    ledger.users.try_emplace(UserId{1});
  }

  // Late reports are taken too.
  void report(Copy& copy) {
    if (copy.state != ServerState::in_progress && copy.outcome != Outcome::no_reply) return;
    copy.state = ServerState::over;
    copy.outcome = below(5) == 0 ? Outcome::client_error : Outcome::success;
    copy.received = work.next_look = now_;
    outputs_[copy.id] = below(4) == 0 ? number(copy.id) : 0;
  }

  life::Verdict judged() {
    const auto output = [this](const Copy& copy) {
      steady = steady && (copy.id != work.canonical || copy.deletion == Stage::not_yet);
      return outputs_.at(copy.id);
    };
    return life::judge(work,
                       {[=](const Copy& copy) { return output(copy) % 4 != 3; },
                        [=](const Copy& a, const Copy& b) { return output(a) == output(b); }});
  }

  void advance() {
    life::transition(work, ledger, {.daily_quota = 100}, now_);
    for (std::size_t i = 0; i < work.copies.size(); ++i) work.copies[i].id = ResultId(i + 1);
    life::Work again = work;
    life::transition(again, ledger, {.daily_quota = 100}, now_);
    const bool has_open_copy = std::ranges::any_of(
        work.copies, [](const Copy& copy) { return copy.state != ServerState::over; });
    steady = steady && again == work && work.next_look > now_ &&
             (work.deletion == Stage::not_yet || !has_open_copy);
  }

  std::mt19937_64 rng_;
  TimePoint now_{std::chrono::seconds{1'700'000'000}};
  std::map<ResultId, std::int64_t> outputs_;  // 0 is the right one.
  life::Verdict verdict_;
};

TEST_CASE("whatever hosts do, a job ends within its limits and each copy is paid once", "[life]") {
  int answered = 0;
  int failed = 0;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    JobHistory history(seed);
    for (int step = 0; step < 1500; ++step) history.take_a_step();
    const life::Work& work = history.work;

    REQUIRE(history.steady);
    REQUIRE(work.has_answer() != (work.failures != 0));
    REQUIRE(work.deletion == Stage::ready);
    REQUIRE(std::ssize(work.copies) <= work.max_copies);
    ++(work.has_answer() ? answered : failed);
    if (work.has_answer() && work.quorum > 1) REQUIRE(history.is_right(*work.answer()));

    std::set<std::string> names;
    double granted = 0;
    for (const Copy& copy : work.copies) {
      REQUIRE(names.insert(copy.name).second);
      REQUIRE_FALSE(copy.awaits_check());
      REQUIRE((copy.credit > 0) == (copy.validation == Validation::valid));
      granted += copy.credit;
    }
    REQUIRE(history.ledger.users.at(UserId{1}).credit.total == Approx(granted));
  }
  CHECK(answered > 100);
  CHECK(failed > 20);
}

TEST_CASE("a day at 2 GFLOPS earns 400, and teaches the host's record", "[life]") {
  const life::Work work{.estimate = {86400e9}};
  Copy copy{.host = HostId{1}, .version = VersionId{1}, .elapsed = one_day, .peak_speed = {2e9}};
  life::Ledger ledger;
  const life::Ledger::Record& record = ledger.records[life::Ledger::key(work, copy)];
  ledger.versions[copy.version] = {};

  CHECK(life::appraise(ledger, work, {}, std::vector{&copy}, TimePoint{}) == Approx(400));
  CHECK(record.pfc.mean == Approx(2));
  CHECK(record.seconds_per_flop.mean == Approx(1e-9));
}

}  // namespace
}  // namespace allot::test
