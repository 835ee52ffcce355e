// The limits on addresses and accounts, over seeded random histories.
#include <deque>
#include <map>
#include <random>

#include "policy/accounts/standing.h"
#include "support/catch.h"

namespace allot::test {
namespace {

constexpr TimePoint some_day{std::chrono::sys_days{std::chrono::year{2030} / 1 / 1}};

TEST_CASE("an allowance gives its count at once, and no more than its rate after that",
          "[allowances]") {
  std::mt19937_64 rng(GENERATE(range(0U, 50U)));
  const auto count = static_cast<int>(1 + (rng() % 300));
  const policy::Allowance allowance{static_cast<double>(count),
                                    rng() % 2 == 0 ? one_day : Seconds{3600}};
  const Seconds each = allowance.period / count;
  TimePoint now = some_day;
  Seconds rested{};
  std::vector<TimePoint> granted;
  const auto take = [&] {
    if (allowance.wait(rested, now) > Seconds{}) return false;
    rested = allowance.spend(rested, 1, now);
    granted.push_back(now);
    return true;
  };

  while (take()) REQUIRE(std::ssize(granted) <= count);
  CHECK(std::ssize(granted) == count);

  for (int i = 0; i < 600; ++i) {
    now = later(now, each * static_cast<double>(rng() % 100) / (rng() % 50 == 0 ? 1 : 80));
    if (take()) continue;
    const Seconds wait = allowance.wait(rested, now);
    REQUIRE(wait <= 1.01 * each);
    REQUIRE(allowance.wait(rested, later(now, wait + Seconds{1})) == Seconds{});
  }
  double excess = 0;
  for (std::size_t first = 0; first < granted.size(); first += 7) {
    for (std::size_t last = first; last < granted.size(); ++last) {
      const double earned = (granted[last] - granted[first]) / each;
      excess = std::max(excess, static_cast<double>(last - first + 1) - count - earned);
    }
  }
  CHECK(excess < 0.01);
}

TEST_CASE("a debt ends within a period, and a clock that is set back forgives it", "[allowances]") {
  const policy::Allowance allowance{1000, one_day};
  const Seconds rested = allowance.spend({}, 1e9, some_day);

  CHECK(allowance.wait(rested, later(some_day, one_day)) > Seconds{});
  CHECK(allowance.wait(rested, later(some_day, one_day + Seconds{87})) == Seconds{});
  CHECK(allowance.wait(rested, later(some_day, -365 * one_day)) == Seconds{});
  CHECK(policy::Allowance{0, one_day}.wait(rested, some_day) == Seconds{});
}

TEST_CASE("guesses from elsewhere get few tries, and keep the owner out for ten minutes at most",
          "[allowances]") {
  std::mt19937_64 rng(GENERATE(range(0U, 20U)));
  const std::uint64_t attackers = 1 + (rng() % 40);
  const AccountLimits limits;
  std::map<std::uint64_t, policy::Guesses> by_address;
  Seconds at_account{};
  TimePoint now = some_day;
  const auto guess_wrongly = [&](std::uint64_t address) {
    policy::Guesses& guesses = by_address[address];
    guesses.at_account = at_account;
    const Seconds wait = policy::wait_to_guess(guesses, limits, now);
    if (wait > Seconds{}) return wait;
    guesses = policy::after_wrong_guess(guesses, limits, now);
    at_account = guesses.at_account;
    return Seconds{};
  };

  constexpr std::uint64_t hours = 5;
  std::uint64_t tries = 0;
  Seconds longest_wait{};
  for (; now < some_day + std::chrono::hours{hours}; now += std::chrono::seconds{1}) {
    if (guess_wrongly(rng() % attackers) == Seconds{}) ++tries;
    REQUIRE(policy::wait_to_guess({.at_account = at_account}, limits, now) == Seconds{});
    if (rng() % 300 == 0) longest_wait = std::max(longest_wait, guess_wrongly(attackers));
  }

  CHECK(tries <= (10 * (hours + 1)) + (attackers * ((6 * hours) + 1)));
  CHECK(longest_wait > Seconds{});
  CHECK(longest_wait <= Seconds{600});
}

TEST_CASE("a new account needs many valid results and a day, whatever its credit", "[allowances]") {
  const auto [valid, hours, trusted, proved] = GENERATE(table<int, int, bool, bool>({
      {3, 9000, false, false},
      {99, 24, false, false},
      {100, 23, false, false},
      {100, 24, false, true},
      {0, 9000, true, false},
      {1, 0, true, true},
  }));
  const UserRecord user{
      .created = some_day, .credit = {1e9, 1e9}, .trusted = trusted, .unproven = true};

  CHECK(policy::has_proved_itself(user, valid, some_day + std::chrono::hours{hours}) == proved);
  CHECK(policy::allowance_of_failures(user, {}).count == (trusted ? 0 : 1000));
}

TEST_CASE("an established account's allowances grow with its recent credit", "[allowances]") {
  CHECK(policy::allowance_of_hosts({.credit = {1e9, 90'000}}, {}).count == 2000);
  CHECK(policy::allowance_of_failures({.credit = {10'000, 1e9}}, {}).count == 2000);
}

}  // namespace
}  // namespace allot::test
