#include "policy/health.h"

#include <random>

#include "policy/reservations/silence.h"
#include "support/catch.h"

namespace allot::test {
namespace {

// The newest first: v is valid, p awaits its check, i is invalid, e an error and a an abort. A
// capital is of a second host.
std::vector<PastTask> tasks_like(std::string_view letters) {
  static const std::map<int, Ending> endings{
      {'v', {.outcome = Outcome::success, .validation = Validation::valid}},
      {'p', {.outcome = Outcome::success}},
      {'i', {.outcome = Outcome::success, .validation = Validation::invalid}},
      {'e', {.outcome = Outcome::client_error, .exit_status = 1}},
      {'a', {.outcome = Outcome::client_error, .exit_status = exit_status::aborted_by_project}}};
  std::vector<PastTask> tasks;
  for (const char letter : letters)
    tasks.push_back({endings.at(std::tolower(letter)), HostId{letter < 'a' ? 2 : 1}});
  return tasks;
}

TEST_CASE("a host is failing if its last five results were errors or invalid", "[policy]") {
  for (const char* letters : {"eeeee", "ieieiv", "eeaaeeev", "ppiiiii"})
    CHECK(policy::is_failing(tasks_like(letters), {}) != Failing::no);
  for (const char* letters : {"", "eeee", "veeeee", "eeeeve", "peeeee", "aaaaa"})
    CHECK(policy::is_failing(tasks_like(letters), {}) == Failing::no);
}

TEST_CASE("a version's trouble needs more than one bad host, and ends with its cause", "[policy]") {
  CHECK(policy::too_many_errors(tasks_like("eee")).value_or(policy::Trouble{}).is_total);
  CHECK(policy::too_many_errors(tasks_like("eEvVeV")).value_or(policy::Trouble{}).bad == 3);
  CHECK_FALSE(policy::too_many_errors(tasks_like("eeeeeeeeeeeeeeeeeeeeeeeV")));
  CHECK_FALSE(policy::too_many_errors(tasks_like("aaaaaa")));
  CHECK(policy::too_many_invalid(tasks_like("ppppppiIi")));

  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string past(random() % 40, ' ');
    for (char& letter : past) letter = std::string_view("vpieaVPIEA")[random() % 10];
    INFO(past);
    const std::vector<PastTask> mended = tasks_like("vvv" + past);
    CHECK_FALSE((policy::too_many_errors(mended) || policy::too_many_invalid(mended)));
    CHECK(policy::is_failing(mended, {}) == Failing::no);
  }
}

TEST_CASE("a stage has stalled only if nothing leaves it for longer than usual", "[policy]") {
  using policy::Motion;
  const TimePoint now{std::chrono::seconds{1'000'000}};
  const auto motion = [&](double waited, double moved, double slowest, bool is_ours = true) {
    return policy::motion_of(
        {1, "", later(now, Seconds{-waited}), later(now, Seconds{-moved}), Seconds{slowest}},
        is_ours, now);
  };
  CHECK(motion(10, 9999, 0) == Motion::moving);
  CHECK(motion(20, 9999, 0) == Motion::stalled);
  CHECK(motion(600, 2, 0) == Motion::moving);
  CHECK(motion(600, 100, 60) == Motion::moving);
  CHECK(motion(4000, 2, 0) == Motion::behind);
  CHECK(motion(200, 9999, 0, false) == Motion::moving);
  CHECK(motion(600, 9999, 0, false) == Motion::behind);
  CHECK(motion(4000, 9999, 0, false) == Motion::stalled);
}

TEST_CASE("a host has not gone just because the server could not be reached", "[policy]") {
  const DedicatedHosts dedicated{.hosts = {HostId{1}}};
  const auto at = [](int seconds) { return TimePoint{std::chrono::seconds{1'000'000 + seconds}}; };
  const Node node{.host = HostId{1}, .seen = at(0)};
  const auto is_gone_after = [&](int first_contact, int last_contact) {
    policy::Hearing hearing{at(0)};
    for (int time = first_contact; time <= last_contact; time += 30)
      hearing = policy::after_hearing(hearing, at(time), dedicated);
    return policy::has_gone(node, hearing, dedicated);
  };
  CHECK_FALSE(is_gone_after(30, 300));
  CHECK(is_gone_after(30, 330));
  CHECK_FALSE(is_gone_after(600, 3600));
  CHECK(is_gone_after(600, 5 * 3600));
}

}  // namespace
}  // namespace allot::test
