#include "simulator/run.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

namespace allot::simulator {
namespace {

constexpr int most_calls_in_a_step = 10;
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
      {"killed_by_time_limit", "Killed by the time limit", 1.0 * totals.killed,
       Metric::Form::count},
      {"abandoned_tasks", "Lost with vanished hosts", 1.0 * totals.abandoned, Metric::Form::count},
      {"requests", "Scheduler requests", 1.0 * totals.requests, Metric::Form::count},
      {"useful_fraction", "Useful work", of_available(totals.useful), Metric::Form::share, false},
  };
}

}  // namespace

Run simulate(const Scenario& scenario, Rules rules, std::uint64_t seed, const Observer& observer) {
  policy::Rng rng(seed);
  Run run{make_world(scenario, rng)};
  const std::vector<WorldHost>& hosts = run.world.hosts;
  Totals totals;
  Server server(scenario, run.world, rules, rng(), observer);
  std::deque<Client> clients;
  for (const WorldHost& host : hosts) clients.emplace_back(host.spec, totals, host.seed);

  const bool has_batches = !scenario.batches.empty();
  const auto take_step = [&](Client& client, HostId host, TimePoint now) {
    client.begin_step(now, scenario.step);
    for (int call = 0; call < most_calls_in_a_step; ++call) {
      client.compute(now);
      const Request* request = client.poll(now);
      if (request == nullptr) break;
      const Response response = server.serve(host, *request, now);
      if (!policy::happens(scenario.lost_replies, rng)) client.receive(response, now);
      // The length of a batch matters, so no task of one may start before it has arrived.
      if (has_batches) return;
    }
    if (!has_batches) client.compute(now);
  };
  Seconds age{};
  for (; age < scenario.length && !(has_batches && server.batches().is_done());
       age += scenario.step) {
    server.advance(age);
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      if (hosts[i].schedule.is_on(age))
        take_step(clients[i], static_cast<HostId>(i + 1), later(epoch, age));
    }
  }
  for (std::size_t i = 0; i < hosts.size(); ++i)
    clients[i].stop(later(epoch, age), hosts[i].vanishes);
  run.metrics = summarise(totals);
  const Metrics of_releases = server.release_metrics();
  run.metrics.insert(run.metrics.begin(), of_releases.begin(), of_releases.end());
  if (has_batches) {
    run.batches = record_of(scenario, run.world, server.batches(), totals);
    const Metrics of_batches = metrics_of(run.batches);
    run.metrics.insert(run.metrics.begin(), of_batches.begin(), of_batches.end());
  }
  return run;
}

}  // namespace allot::simulator
