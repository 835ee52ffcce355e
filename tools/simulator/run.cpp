#include "simulator/run.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

namespace allot::simulator {
namespace {

constexpr Seconds time_step{600};
constexpr int most_calls_in_a_step = 10;
constexpr TimePoint epoch{std::chrono::seconds{1'800'000'000}};

struct Member {
  Client client;
  HostId id{};
  double availability = 1;
  double phase = 0;  // The time of day at which it is switched on.
  Seconds joins{};
  Seconds leaves{};

  [[nodiscard]] bool is_on(Seconds age) const {
    return age >= joins && age < leaves && std::fmod((age / one_day) + phase, 1) < availability;
  }
};

std::deque<Member> make_fleet(const Scenario& scenario, Server& server, Totals& totals,
                              policy::Rng& rng) {
  boost::random::uniform_01<> uniform;
  boost::random::normal_distribution<> normal;
  std::deque<Member> fleet;
  for (const HostSpec& spec : scenario.hosts) {
    for (int i = 0; i < spec.count; ++i) {
      fleet.push_back(
          {.client = Client(spec, totals, rng()),
           .id = server.add_host(spec, std::exp(spec.variation * normal(rng))),
           .availability = spec.availability,
           .phase = uniform(rng),
           .joins = scenario.joining * uniform(rng),
           .leaves = scenario.length * (uniform(rng) < spec.vanishing ? uniform(rng) : 2)});
    }
  }
  return fleet;
}

Metrics summarise(Totals& totals) {
  const auto share = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
  const auto of_available = [&](Seconds part) {
    return share(part.count(), totals.available.count());
  };
  std::vector<double>& errors = totals.estimate_errors;
  std::ranges::sort(errors);
  return {
      {"deadline_miss_rate", "Deadlines missed", share(totals.late, totals.ended)},
      {"high_priority_fraction", "Time at high priority", of_available(totals.urgent)},
      {"idle_fraction", "Idle time", of_available(totals.idle)},
      {"version_regret", "Lost to slower versions",
       share(totals.regretted.count(), totals.computed.count())},
      {"over_allocation", "Work beyond the request",
       share(totals.oversent.count(), totals.sent.count())},
      {"estimate_error", "Median estimate error", errors.empty() ? 0 : errors[errors.size() / 2]},
      {"killed_by_time_limit", "Killed by the time limit", 1.0 * totals.killed, false},
      {"abandoned_tasks", "Lost with vanished hosts", 1.0 * totals.abandoned, false},
      {"requests", "Scheduler requests", 1.0 * totals.requests, false},
      {"useful_fraction", "Useful work", of_available(totals.useful), true, false},
  };
}

}  // namespace

Metrics simulate(const Scenario& scenario, Rules rules, std::uint64_t seed,
                 const Observer& observer) {
  policy::Rng rng(seed);
  Totals totals;
  Server server(scenario, rules, rng(), observer);
  std::deque<Member> fleet = make_fleet(scenario, server, totals, rng);

  for (Seconds age{}; age < scenario.length; age += time_step) {
    const TimePoint now = later(epoch, age);
    server.release_versions(age);
    for (Member& member : fleet) {
      if (!member.is_on(age)) continue;
      member.client.begin_step(now, time_step);
      for (int call = 0; call < most_calls_in_a_step; ++call) {
        member.client.compute(now);
        const Request* request = member.client.poll(now);
        if (request == nullptr) break;
        const Response response = server.serve(member.id, *request, now);
        if (!policy::happens(scenario.lost_replies, rng)) member.client.receive(response, now);
      }
      member.client.compute(now);
    }
  }
  for (Member& member : fleet) {
    member.client.stop(later(epoch, scenario.length), member.leaves < scenario.length);
  }
  return summarise(totals);
}

}  // namespace allot::simulator
