#include "benchmark/contest.h"

#include <algorithm>
#include <memory>
#include <optional>

#include "benchmark/disturbance.h"
#include "benchmark/flood.h"

namespace allot::benchmark {
namespace {

double per(double amount, double units) { return units > 0 ? amount / units : 0; }

Figures measure(Testbed& testbed, Server& server, std::span<fleet::Computer> callers,
                const Load& load) {
  const Testbed::Stock stock_before = testbed.take_stock();
  const Testbed::Effort effort_before = testbed.effort();
  const double cpu_before = server.cpu_seconds();
  const Traffic traffic = drive(server, callers, load);
  const double scheduler_ms = 1e3 * (server.cpu_seconds() - cpu_before);
  const Testbed::Effort effort = testbed.effort();
  const Testbed::Stock stock = testbed.take_stock();

  const double database_ms = 1e3 * (effort.cpu_seconds - effort_before.cpu_seconds);
  const double sent = stock_before.unsent - stock.unsent;
  const double reported = stock.succeeded - stock_before.succeeded;
  const double tasks = (sent + reported) / 2;  // A task is sent once and reported once.
  const auto requests = static_cast<double>(traffic.latencies.size());
  const auto percentile = [&](double share) {
    return 1e3 * traffic.latencies.at(static_cast<std::size_t>(share * (requests - 1)));
  };
  return {{"requests", requests},
          {"rpc_per_second", requests / traffic.seconds},
          {"filled_percent", 100 * static_cast<double>(traffic.filled) / requests},
          {"sent_per_second", sent / traffic.seconds},
          {"reported_per_second", reported / traffic.seconds},
          {"tasks_per_cpu_second", per(1e3 * tasks, scheduler_ms + database_ms)},
          {"scheduler_cpu_ms_per_task", per(scheduler_ms, tasks)},
          {"database_cpu_ms_per_task", per(database_ms, tasks)},
          {"scheduler_cpu_ms_per_rpc", scheduler_ms / requests},
          {"database_cpu_ms_per_rpc", database_ms / requests},
          {"statements_per_rpc", (effort.statements - effort_before.statements) / requests},
          {"rows_read_per_rpc", (effort.rows_read - effort_before.rows_read) / requests},
          {"lock_waits", effort.lock_waits - effort_before.lock_waits},
          {"deadlocks", effort.deadlocks - effort_before.deadlocks},
          {"lost_claims", stock.lost_claims - stock_before.lost_claims},
          {"latency_ms_p50", percentile(0.5)},
          {"latency_ms_p90", percentile(0.9)},
          {"latency_ms_p99", percentile(0.99)},
          {"peak_memory_mb", server.peak_memory() / megabyte.value}};
}

// An unmeasured round creates the hosts, and gives them something to report.
void warm_up(Testbed& testbed, Server& server, Load load) {
  load.rounds = 1;
  (void)drive(server, testbed.computers(), load);
}

std::span<fleet::Computer> callers_of(Testbed& testbed, const Contest& contest, int run) {
  const int hosts = contest.setup.hosts;
  const int callers = contest.callers > 0 ? std::min(contest.callers, hosts) : hosts;
  const int first = run % (hosts / callers) * callers;
  return std::span(testbed.computers())
      .subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(callers));
}

Figures measure_polls(Testbed& testbed, Server& server, const Contest& contest) {
  testbed.dedicate(contest.reservations);
  Load load = contest.load;
  load.polls = true;
  // In these the server takes up the file, and the hosts fill up.
  (void)drive(server, testbed.computers(), load);
  warm_up(testbed, server, load);
  std::vector<Figures> runs;
  runs.reserve(static_cast<std::size_t>(contest.runs));
  for (int run = 0; run < contest.runs; ++run)
    runs.push_back(measure(testbed, server, callers_of(testbed, contest, run), load));
  return median_of(runs);
}

// Requests grow dearer as the hosts gather a history, so the peak is taken on both sides of a
// flood.
Figures measure_flood(Testbed& testbed, Server& server, const Contest& contest) {
  const auto capacity = [&] {
    const Traffic traffic = drive(server, testbed.computers(), contest.load);
    return static_cast<double>(traffic.latencies.size()) / traffic.seconds;
  };
  std::vector<Figures> runs;
  double after = capacity();
  for (int run = 0; run < contest.runs; ++run) {
    const double before = after;
    Load load = contest.load;
    load.rate = contest.flood * before;
    const FloodRates rates = flood(server, testbed.computers(), load);
    after = capacity();
    const double peak = (before + after) / 2;
    runs.push_back({{"flood_peak_rpc_per_second", peak},
                    {"flood_offered_per_second", rates.offered},
                    {"flood_served_per_second", rates.served},
                    {"flood_percent_of_peak", 100 * rates.served / peak},
                    {"flood_peak_memory_mb", server.peak_memory() / megabyte.value}});
  }
  return median_of(runs);
}

}  // namespace

std::vector<Figures> hold(const Contest& contest) {
  Testbed testbed(contest.setup);
  std::unique_ptr<Server> server;
  std::vector<std::vector<Figures>> runs(contest.contenders.size());
  for (int run = 0; run < contest.runs; ++run) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!server || runs.size() > 1) {
        server.reset();
        server = std::make_unique<Server>(contest.contenders[i], testbed.folder());
        warm_up(testbed, *server, contest.load);
      }
      std::optional<Disturbance> disturbance;
      if (!contest.disturbance.empty()) disturbance.emplace(testbed, *server, contest.disturbance);
      const auto callers = callers_of(testbed, contest, run).subspan(disturbance ? 1 : 0);
      runs[i].push_back(measure(testbed, *server, callers, contest.load));
    }
  }

  std::vector<Figures> medians(runs.size());
  std::ranges::transform(runs, medians.begin(), median_of);
  if (contest.flood > 0) {
    std::ranges::move(measure_flood(testbed, *server, contest),
                      std::back_inserter(medians.front()));
  }
  if (contest.reservations > 0) {
    for (const auto& [name, value] : measure_polls(testbed, *server, contest))
      medians.front().emplace_back("poll_" + name, value);
  }
  return medians;
}

}  // namespace allot::benchmark
