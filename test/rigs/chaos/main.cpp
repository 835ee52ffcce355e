#include <csignal>
#include <cstdlib>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/program.h"
#include "chaos/trial.h"

namespace {

using namespace allot;

int run(int argc, char** argv) {
  chaos::Trial trial{.layout = {sibling_program("allot-sched")}};
  std::string plant;

  CLI::App app(
      "Runs a fleet against three schedulers while things break, and checks that nothing was lost "
      "or sent twice, and that every answer is right.",
      "faults");
  app.option_defaults()->always_capture_default();
  const CLI::Range positive(1, 100'000'000, "POSITIVE");
  app.add_option("--requests", trial.requests, "Serve at least this many")->check(positive);
  app.add_option("--faults", trial.faults, "Among this many faults")
      ->check(CLI::Range(0, 1'000'000));
  app.add_option("--jobs", trial.jobs, "0 is one for every ten requests")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--deadline", trial.deadline, "Seconds that a task is given")->check(positive);
  app.add_option("--patience", trial.timeout, "Seconds to wait at the end for one more job to end");
  app.add_option("--growth", trial.growth_mb,
                 "MB that a server may gain from the first third to the last");
  app.add_option("--seed", trial.seed, "Settles the order of the faults, and the hosts' dice");
  app.add_flag("--galera", trial.layout.galera, "Use a cluster of three nodes");
  app.add_option("--plant", plant, "Make the scheduler faulty, to see the checker fail")
      ->check(CLI::IsMember({"early-acknowledgement", "unconditional-claim", "writable-uploads"}));
  app.add_option("--scheduler", trial.layout.scheduler, "The program to try")
      ->check(CLI::ExistingFile);
  app.add_option("--logs", trial.logs, "Copy the servers' logs to this folder");
  CLI11_PARSE(app, argc, argv);
  if (plant == "early-acknowledgement") trial.layout.plant = chaos::Plant::early_acknowledgement;
  if (plant == "unconditional-claim") trial.layout.plant = chaos::Plant::unconditional_claim;
  if (plant == "writable-uploads") trial.layout.plant = chaos::Plant::writable_uploads;

  std::signal(SIGPIPE, SIG_IGN);
  const chaos::Outcome outcome = chaos::hold(trial);
  for (const auto& [name, value] : outcome.figures) fmt::print("{:<28}{:>10}\n", name, value);
  for (const auto& [promise, cases] : outcome.violations)
    fmt::print("VIOLATION: {}: {} case(s), such as {}\n", promise, cases.size(), *cases.begin());
  if (outcome.violations.empty()) fmt::print("No violation.\n");
  return outcome.violations.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) { return allot::run_program("faults", run, argc, argv); }
