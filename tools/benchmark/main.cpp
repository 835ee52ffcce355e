#include <cstdlib>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/program.h"
#include "base/text.h"
#include "benchmark/load.h"
#include "benchmark/submission.h"
#include "benchmark/testbed.h"

namespace {

using namespace allot;
using Figures = std::vector<std::pair<std::string, double>>;

Figures measure(benchmark::Testbed& testbed, const benchmark::Load& load) {
  // An unmeasured first round creates the hosts, and gives them something to report.
  benchmark::Load warm_up = load;
  warm_up.rounds = 1;
  (void)benchmark::drive(testbed.port(), testbed.computers(), warm_up);

  const db::AppProgress stored_before = testbed.progress();
  const auto before = testbed.read_meters();
  const benchmark::Traffic traffic = benchmark::drive(testbed.port(), testbed.computers(), load);
  const auto after = testbed.read_meters();
  const db::AppProgress stored = testbed.progress();

  const auto requests = static_cast<double>(traffic.latencies.size());
  const auto percentile = [&](double share) {
    return 1e3 * traffic.latencies.at(static_cast<std::size_t>(share * (requests - 1)));
  };
  return {
      {"requests", requests},
      {"rpc_per_second", requests / traffic.seconds},
      {"filled_percent", 100 * static_cast<double>(traffic.filled) / requests},
      {"sent_per_second",
       static_cast<double>(stored_before.unsent - stored.unsent) / traffic.seconds},
      {"reported_per_second",
       static_cast<double>(stored.succeeded - stored_before.succeeded) / traffic.seconds},
      {"scheduler_cpu_ms_per_rpc", 1e3 * (after.scheduler_cpu - before.scheduler_cpu) / requests},
      {"database_cpu_ms_per_rpc", 1e3 * (after.database_cpu - before.database_cpu) / requests},
      {"latency_ms_p50", percentile(0.5)},
      {"latency_ms_p99", percentile(0.99)},
      {"peak_memory_mb", after.peak_memory / megabyte.value}};
}

// With reservations, the same hosts are then measured again as dedicated ones.
Figures measure_traffic(const benchmark::Setup& setup, benchmark::Load load, int reservations) {
  benchmark::Testbed testbed(setup);
  Figures figures = measure(testbed, load);
  if (reservations == 0) return figures;
  testbed.dedicate(reservations);
  load.polls = true;
  // In these the server takes up the file, and the hosts fill up.
  (void)benchmark::drive(testbed.port(), testbed.computers(), load);
  for (const auto& [name, value] : measure(testbed, load))
    figures.emplace_back("poll_" + name, value);
  return figures;
}

Figures measure_submission(int jobs) {
  const benchmark::SubmissionCost cost = benchmark::submit_to_new_project(jobs);
  return {{"init_and_up_seconds", cost.start_seconds},
          {"jobs_stored", cost.jobs_stored},
          {"submit_seconds", cost.seconds},
          {"submit_peak_memory_mb", cost.peak_memory / megabyte.value}};
}

void print(const Figures& figures, bool json) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : figures) {
    lines.push_back(json ? fmt::format(R"(  "{}": {:.3f})", name, value)
                         : fmt::format("{:<31}{:>12.2f}", name, value));
  }
  if (json) {
    fmt::print("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
  } else {
    fmt::print("{}\n", fmt::join(lines, "\n"));
  }
}

int run(int argc, char** argv) {
  benchmark::Setup setup{.scheduler = stack::sibling_program("allot-sched")};
  benchmark::Load load{.rounds = 5};
  std::string helper;
  bool json = false;
  int submitted = 0;
  int reservations = 0;

  CLI::App app("Drives a FastCGI scheduler with a simulated fleet, on a throwaway project.",
               "bench");
  app.option_defaults()->always_capture_default();
  const CLI::Range positive(1, 100'000'000, "POSITIVE");
  app.add_option("--scheduler", setup.scheduler, "Gets a listening socket as descriptor 0")
      ->check(CLI::ExistingFile);
  app.add_option("--processes", setup.processes, "How many copies of it to run")->check(positive);
  app.add_option("--helper", helper, "A command to run beside it, such as a feeder");
  app.add_option("--config", setup.config, "Elements to add to config.xml");
  app.add_option("--jobs", setup.jobs, "Jobs in the queue")->check(positive);
  app.add_option("--hosts", setup.hosts, "Computers in the fleet")->check(positive);
  app.add_option("--rounds", load.rounds, "How often each computer calls")->check(positive);
  app.add_option("--tasks", load.tasks, "Tasks reported and fetched by each call")
      ->check(CLI::Range(0, 100));
  app.add_option("--in-flight", load.in_flight, "Calls at once")->check(CLI::Range(1, 900));
  app.add_option("--submit", submitted,
                 "Instead, time a new project's start and the submission of this many jobs")
      ->check(positive)
      ->default_str("");
  app.add_option("--reservations", reservations,
                 "Then measure polls, with every computer dedicated and this many reservations")
      ->check(CLI::Range(1, 500))
      ->default_str("");
  app.add_flag("--json", json, "Print the figures as JSON");
  CLI11_PARSE(app, argc, argv);

  for (const std::string_view word : split(helper, " ")) setup.helper.emplace_back(word);
  print(submitted > 0 ? measure_submission(submitted) : measure_traffic(setup, load, reservations),
        json);
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) { return allot::run_program("bench", run, argc, argv); }
