#include <cstdlib>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/program.h"
#include "base/text.h"
#include "benchmark/contest.h"
#include "benchmark/finishing.h"
#include "benchmark/submission.h"
#include "benchmark/whole_job.h"

namespace {

using namespace allot;
using benchmark::Figures;

CLI::Range positive() { return {1, 100'000'000, "POSITIVE"}; }

Figures measure_submission(int jobs) {
  const benchmark::SubmissionCost cost = benchmark::submit_to_new_project(jobs);
  return {{"init_and_up_seconds", cost.start_seconds},
          {"jobs_stored", cost.jobs_stored},
          {"submit_seconds", cost.seconds},
          {"submit_peak_memory_mb", cost.peak_memory / megabyte.value}};
}

void add_project_options(CLI::App& app, benchmark::Setup& setup) {
  app.add_option("--config", setup.config, "Elements to add to config.xml");
  app.add_option("--jobs", setup.jobs, "Jobs in the queue")->check(positive());
  app.add_option("--unusable", setup.unusable, "More jobs, ahead of those, that fit no computer")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--batches", setup.in_batches, "Put each app's jobs in a batch");
  app.add_option("--hosts", setup.hosts, "Computers in the fleet")->check(positive());
  app.add_option("--apps", setup.apps, "Apps that share the jobs")->check(CLI::Range(1, 1000));
  app.add_option("--versions", setup.versions, "Versions of each app")
      ->check(CLI::Range(1, benchmark::most_versions));
  app.add_flag_callback(
         "--spent",
         [&] {
           setup.spent = true;
           setup.hosts = 1;
         },
         "The fleet is one computer, which has had a copy of every job")
      ->excludes("--hosts");
}

void add_load_options(CLI::App& app, benchmark::Contest& contest) {
  benchmark::Load& load = contest.load;
  app.add_option("--runs", contest.runs, "Give the medians of this many runs")->check(positive());
  app.add_option("--rounds", load.rounds, "How often each computer calls in a run")
      ->check(positive());
  app.add_option("--callers", contest.callers, "Let only this many computers call in each run")
      ->check(positive())
      ->default_str("");
  app.add_option("--tasks", load.tasks, "Tasks reported and fetched by each call")
      ->check(CLI::Range(0, 100));
  app.add_option("--in-flight", load.in_flight, "Calls at once")->check(CLI::Range(1, 900));
  app.add_option("--rate", load.rate, "Make no more than this many calls a second")
      ->check(CLI::PositiveNumber)
      ->default_str("");
}

int run(int argc, char** argv) {
  benchmark::Contest contest;
  benchmark::Contender own{.program = sibling_program("allot-sched")};
  fs::path rival;
  int processes = 1;
  std::string helper;
  bool json = false;
  bool life_cycle = false;
  bool whole_jobs = false;
  fs::path stock;
  int submitted = 0;

  CLI::App app("Drives a scheduler with a simulated fleet, on a throwaway project.", "bench");
  app.option_defaults()->always_capture_default();
  app.add_option("--scheduler", own.program, "Gets a listening socket as descriptor 0")
      ->check(CLI::ExistingFile);
  CLI::Option* against =
      app.add_option("--against", rival, "Another scheduler, to take turns with it")
          ->check(CLI::ExistingFile)
          ->default_str("");
  app.add_option("--processes", processes, "How many copies to run of the rival, or else of it")
      ->check(positive());
  app.add_option("--helper", helper, "A command to run beside those, such as a feeder");
  app.add_flag("--cgi", own.cgi, "Start the schedulers anew for each request");
  app.add_flag("--unix", own.unix_socket, "Call over a unix socket, and not over TCP");
  add_project_options(app, contest.setup);
  add_load_options(app, contest);
  app.add_option("--submit", submitted,
                 "Instead, time a new project's start and the submission of this many jobs")
      ->check(positive())
      ->default_str("");
  app.add_option("--reservations", contest.reservations,
                 "Then measure polls, with every computer dedicated and this many reservations")
      ->check(CLI::Range(1, 500))
      ->excludes(against)
      ->default_str("");
  app.add_option("--flood", contest.flood, "Then offer it this many times what it can serve")
      ->check(CLI::PositiveNumber)
      ->excludes(against, "--cgi")
      ->default_str("");
  app.add_option("--disturb", contest.disturbance,
                 "Meanwhile keep a row of this table locked, or send giant requests")
      ->check(CLI::IsMember({"host", "user", "app_version", "giant"}));
  app.add_flag("--life-cycle", life_cycle,
               "Instead, time the jobs from their reports to their kept answers")
      ->excludes(against, "--cgi");
  CLI::Option* whole =
      app.add_flag("--whole-job", whole_jobs,
                   "Instead, count the CPU time of jobs from their submission to their answers")
          ->excludes(against, "--cgi", "--life-cycle");
  app.add_option("--stock", stock,
                 "A built tree of BOINC's source, whose programs then do the same")
      ->check(CLI::ExistingDirectory)
      ->needs(whole)
      ->default_str("");
  app.add_flag("--json", json, "Print the figures as JSON");
  CLI11_PARSE(app, argc, argv);

  if (contest.setup.spent) contest.setup.config += "<one_result_per_user_per_wu/>";
  contest.contenders = {own};
  if (!rival.empty())
    contest.contenders.push_back(
        {.program = rival, .cgi = own.cgi, .unix_socket = own.unix_socket});
  contest.contenders.back().processes = processes;
  for (const std::string_view word : split(helper, " "))
    contest.contenders.back().helper.emplace_back(word);

  std::vector<Figures> figures;
  if (submitted > 0) {
    figures = {measure_submission(submitted)};
  } else if (whole_jobs) {
    figures = benchmark::measure_whole_jobs(contest, stock);
  } else if (life_cycle) {
    figures = {benchmark::measure_life_cycle(contest.setup, own)};
  } else {
    figures = benchmark::hold(contest);
  }
  figures.resize(2);
  fmt::print("{}", (json ? benchmark::as_json : benchmark::as_table)(figures[0], figures[1]));
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) { return allot::run_program("bench", run, argc, argv); }
