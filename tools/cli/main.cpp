#include <cstdlib>

#include <CLI/CLI.hpp>

#include "base/program.h"
#include "cli/commands.h"
#include "cli/simulate.h"

namespace {

using namespace allot;

// What the command line fills in.
struct Arguments {
  cli::Context context;
  std::string url;
  std::string project_name = "Allot project";
  std::string email;
  std::string user_name;
  std::int64_t version_id = 0;
  std::int64_t host_id = 0;
  App app;
  project::NewVersion version{.platform = "x86_64-pc-linux-gnu"};
  cli::Simulation simulation;
  project::Submission submission;
  double deadline = submission.figures.delay_bound.count();
};

CLI::App* add_command(CLI::App& parent, const char* name, const char* description) {
  return parent.add_subcommand(name, description)->fallthrough();
}

void define_project_commands(CLI::App& root, Arguments& args) {
  CLI::App* init = add_command(root, "init", "Create a project's folder, keys and configuration");
  init->add_option("--url", args.url, "The address that volunteers attach to")->required();
  init->add_option("--name", args.project_name, "The name that volunteers see");
  init->callback([&] { cli::init(args.context, args.url, args.project_name); });

  add_command(root, "up", "Start the private MariaDB, the scheduler and nginx")->callback([&] {
    cli::up(args.context);
  });
  add_command(root, "down", "Stop what `up` started")->callback([&] { cli::down(args.context); });
  add_command(root, "status", "Show each app's tasks, and the hosts")->callback([&] {
    cli::status(args.context);
  });
  add_command(root, "migrate", "Create or upgrade the allot_* tables")->callback([&] {
    cli::migrate(args.context);
  });
}

void define_additions(CLI::App& root, Arguments& args) {
  const auto add_to = [&](const char* noun, const char* about, const char* description) {
    return add_command(*add_command(root, noun, about)->require_subcommand(1), "add", description);
  };
  CLI::App* app = add_to("app", "Manage apps", "Add an app");
  app->add_option("name", args.app.name, "Its short name")->required();
  app->add_option("--title", args.app.title, "The name that volunteers see");
  app->add_flag("--beta", args.app.beta, "Only for volunteers who allow test apps");
  app->callback([&] { cli::add_app(args.context, args.app); });

  CLI::App* version = add_to("version", "Manage app versions", "Sign and publish a version");
  version->add_option("app", args.version.app, "The app's name")->required();
  version->add_option("version", args.version.version, "Such as 1.05")->required();
  version->add_option("files", args.version.files, "The program, then any files that it needs")
      ->required();
  version->add_option("--platform", args.version.platform, "What it runs on");
  version->add_option("--plan-class", args.version.plan_class,
                      "What it needs and uses, such as mt");
  version->add_flag("--beta", args.version.beta, "Only for volunteers who allow test apps");
  version->callback([&] { cli::add_version(args.context, args.version); });

  CLI::App* user = add_to("user", "Manage volunteers", "Add an account and print its key");
  user->add_option("email", args.email, "Its e-mail address")->required();
  user->add_option("--name", args.user_name, "Its display name");
  user->callback([&] { cli::add_user(args.context, args.email, args.user_name); });
}

void define_corrections(CLI::App& root, Arguments& args) {
  CLI::App* deprecate =
      add_command(*root.get_subcommand("version"), "deprecate", "Withdraw a version");
  deprecate->add_option("target", args.version.app, "A version's id, as in AV#12, or an app")
      ->required();
  deprecate->add_option("version", args.version.version, "With an app: its number, such as 1.05");
  deprecate->callback(
      [&] { cli::deprecate_version(args.context, args.version.app, args.version.version); });

  CLI::App* stats = add_command(root, "stats", "Manage learnt speeds")->require_subcommand(1);
  CLI::App* reset =
      add_command(*stats, "reset", "Forget the speeds that match all the options given");
  CLI::App* scope = reset->add_option_group("Scope")->require_option();
  scope->add_option("--app", args.app.name, "An app's name");
  scope->add_option("--version", args.version_id, "A version's id")
      ->check(CLI::PositiveNumber)
      ->default_str("");
  scope->add_option("--host", args.host_id, "A host's id")
      ->check(CLI::PositiveNumber)
      ->default_str("");
  reset->callback(
      [&] { cli::reset_statistics(args.context, args.app.name, args.version_id, args.host_id); });
}

void define_simulate(CLI::App& root, Arguments& args) {
  cli::Simulation& wanted = args.simulation;
  CLI::App* simulate =
      add_command(root, "simulate", "Run a fleet under our rules and the stock ones");
  simulate->add_option("scenario", wanted.scenario, "A scenario file, if not the built-in one")
      ->default_str("");
  simulate->add_option("--seed", wanted.seed, "The same seed gives the same run");
  simulate->add_option("--svg", wanted.svg, "Draw the figures in this file")->default_str("");
  simulate->add_option("--trace", wanted.trace, "Write every 100th decision to this file")
      ->default_str("");
  simulate->callback([&] { cli::simulate(args.context, args.simulation); });
}

void define_submit(CLI::App& root, Arguments& args) {
  project::Submission& jobs = args.submission;
  const CLI::Range positive(1.0, 1e30, "POSITIVE");
  CLI::App* submit = add_command(root, "submit", "Create jobs");
  submit->add_option("app", jobs.app, "The app's name")->required();
  submit->add_option("--count", jobs.count, "How many jobs")->check(CLI::Range(1, 10'000'000));
  submit->add_option("--name", jobs.name, "The job's name, or the stem of the jobs' names");
  submit->add_option("--command-line", jobs.command_line, "Arguments; {n} is the job's number");
  submit->add_option("--input", jobs.inputs, "A file for every job's folder; may be repeated")
      ->allow_extra_args(false)
      ->default_str("");
  submit->add_option("--copies", jobs.copies, "How many times each job is run")
      ->check(CLI::Range(1, 100));
  submit->add_option("--priority", jobs.figures.priority, "Higher goes first");
  submit->add_option("--fpops", jobs.figures.estimate.value, "Estimated floating-point operations")
      ->check(positive);
  submit
      ->add_option("--fpops-bound", jobs.figures.bound.value, "Operations before a task is aborted")
      ->check(positive)
      ->default_str("24 times --fpops");
  submit->add_option("--memory", jobs.figures.memory.value, "Bytes of memory needed")
      ->check(positive);
  submit->add_option("--disk", jobs.figures.disk.value, "Bytes of disk needed")->check(positive);
  submit->add_option("--deadline", args.deadline, "Seconds from sending to the deadline")
      ->check(CLI::Range(1.0, 365 * one_day.count()));
  submit->callback([&] {
    args.submission.figures.delay_bound = Seconds{args.deadline};
    cli::submit(args.context, args.submission);
  });
}

int run(int argc, char** argv) {
  Arguments args;
  CLI::App root("Set up and run a BOINC project with the Allot scheduler.", "allot");
  root.option_defaults()->always_capture_default();
  root.require_subcommand(1);
  root.set_version_flag("--version", ALLOT_VERSION);
  root.add_option("-C,--project", args.context.directory,
                  "The project's folder, if not BOINC_PROJECT_DIR, . or ..")
      ->default_str("");
  root.add_flag("--json", args.context.json, "Print the result as JSON");
  define_project_commands(root, args);
  define_additions(root, args);
  define_corrections(root, args);
  define_submit(root, args);
  define_simulate(root, args);
  CLI11_PARSE(root, argc, argv);
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) { return allot::run_program("allot", run, argc, argv); }
