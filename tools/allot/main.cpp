#include <cstdlib>
#include <limits>
#include <span>

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <fmt/ranges.h>

#include "base/program.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/manual.h"
#include "cli/simulate.h"
#include "config/reference.h"
#include "db/allot/backlog.h"
#include "definitions.h"
#include "inquiry/commands.h"
#include "remote/login.h"
#include "site_definitions.h"
#include "user_definitions.h"

namespace {

using namespace allot;

// What the command line fills in.
struct Arguments {
  cli::Context context;
  bool confirmed = false;
  std::int64_t version_id = 0;
  std::int64_t host_id = 0;
  App app;
  project::Handlers handlers;
  cli::VersionRequest version{{.platform = cli::own_platform}};
  cli::Simulation simulation;
  SiteArguments site;
  UserArguments users;
  InquiryArguments inquiry;
  JobArguments jobs;
  RolloutArguments rollouts;
  std::string batch;
  std::string line;
};

void define_project_commands(CLI::App& root, Arguments& args) {
  CLI::App* status = add_command(
      root, "status", "Show the tasks, the newest batches and the findings; or one batch");
  CLI::Option* batch =
      status->add_option("batch", args.batch, "A batch's name: its counts, rate and time left");
  status->callback([&args, batch] {
    if (*batch) {
      batches::show_status(args.context, args.batch);
    } else {
      remote::login_for(args.context) ? batches::show_account(args.context)
                                      : inquiry::status(args.context);
    }
  });
  add_command(root, "options", "List every option of config.xml")->callback([] {
    fmt::print("{}", config::option_reference());
  });
  add_command(root, "migrate", "Create or upgrade the allot_* tables")->callback([&] {
    cli::migrate(args.context);
  });
  CLI::App* drop =
      add_command(root, "drop-tables", "Drop the allot_* tables, after going back to stock");
  drop->add_flag("--yes", args.confirmed, "Really do so");
  drop->callback([&] { cli::drop_tables(args.context, args.confirmed); });
}

void add_handler_options(CLI::App& command, project::Handlers& handlers) {
  command.add_option("--validator", handlers.validator,
                     "Compares two results: bitwise (at first), accept-all or a script");
  command.add_option("--checker", handlers.checker,
                     "Looks at one result: none (at first) or a script");
  command.add_option("--assimilator", handlers.assimilator,
                     "Takes a job's answer: results (that folder; at first) or a script");
  command
      .add_flag("--adaptive-replication,!--no-adaptive-replication", handlers.adaptive_replication,
                "Whether a host with a run of valid results may run jobs alone; at first not")
      ->default_str("");
  command
      .add_option("--parallel-scripts", handlers.parallel_scripts,
                  "How many of the app's scripts may run at once; at first 1")
      ->check(CLI::Range(1, db::Share::slots));
}

void add_version_options(CLI::App& command, cli::VersionRequest& version) {
  add_path(command, "files", version.files,
           "The program, then any files and folders that it needs");
  command.add_option("--platform", version.platform, "What it runs on");
  command.add_option("--plan-class", version.plan_class, "What it needs and uses, such as mt");
  CLI::Option* wrapper =
      add_path(command, "--wrapper", version.wrapper, "An allot-wrapper built for that platform");
  command.add_flag("--no-wrapper", version.bare, "The program talks to the BOINC client by itself")
      ->excludes(wrapper);
  command.add_flag("--no-libraries", version.without_libraries,
                   "Leave out the shared libraries that it is linked with");
  command.add_flag("--resumable", version.resumable,
                   "The program makes its own checkpoints, so a restarted task keeps its files");
}

void define_additions(CLI::App& root, Arguments& args) {
  const auto add_to = [&](const char* noun, const char* about, const char* description) {
    return add_command(*add_command(root, noun, about)->require_subcommand(1), "add", description);
  };
  CLI::App* app = add_to("app", "Manage apps", "Add an app; with a program, also its version 1.00");
  app->add_option("name", args.app.name, "Its short name")->required();
  app->add_option("--title", args.app.title, "The name that volunteers see");
  app->add_flag("--beta", args.app.beta, "Only for volunteers who allow test apps");
  add_version_options(*app, args.version);
  add_handler_options(*app, args.handlers);
  app->callback([&] { cli::add_app(args.context, args.app, args.handlers, args.version); });

  CLI::App* set = add_command(*app->get_parent(), "set", "Change how an app's results are handled");
  set->add_option("name", args.app.name, "The app's name")->required();
  add_handler_options(*set, args.handlers);
  set->add_flag("--confirm-scripts", args.handlers.confirm_scripts,
                "Believe the checker and validator, though they have accepted nothing yet");
  set->callback([&] { cli::set_app(args.context, args.app.name, args.handlers); });

  CLI::App* version =
      add_to("version", "Manage app versions",
             "Sign and publish the files given, or else the new versions under apps/");
  version->add_option("app", args.version.app, "The app's name, or a folder of the stock layout");
  CLI::Option* number = version->add_option("version", args.version.version, "Such as 1.05");
  add_version_options(*version, args.version);
  version->add_flag("--beta", args.version.beta, "Only for volunteers who allow test apps");
  for (const char* name :
       {"--platform", "--plan-class", "--wrapper", "--beta", "--resumable", "--no-libraries"})
    version->get_option(name)->needs(number);
  add_staging_options(*version, args.version.staging);
  version->callback([&] { cli::add_version(args.context, args.version); });
}

void define_statistics(CLI::App& root, Arguments& args) {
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

// NOLINTNEXTLINE(misc-no-recursion): two levels deep.
void list_usages(const CLI::App& command, std::size_t owner, std::vector<cli::Usage>& usages) {
  for (const CLI::Option* option : command.get_options()) {
    if (owner > 0 && option == command.get_help_ptr()) continue;
    cli::Usage::Parameter parameter{.description = option->get_description(),
                                    .required = option->get_required()};
    for (const std::string& name : option->get_snames()) parameter.flags.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) parameter.flags.push_back("--" + name);
    if (option->get_items_expected_max() > 0) {
      const std::string type = option->get_type_name();
      parameter.value =
          parameter.flags.empty() ? option->get_name() : type.substr(0, type.find(':'));
      parameter.usual = option->get_default_str();
    }
    usages[owner].parameters.push_back(parameter);
  }
  // One without a name is a group of options, and one without a group is hidden.
  for (const CLI::App* child :
       command.get_subcommands([](const CLI::App* app) { return !app->get_group().empty(); })) {
    const bool is_command = !child->get_name().empty();
    if (is_command) {
      usages.push_back({usages[owner].words, child->get_description()});
      usages.back().words.push_back(child->get_name());
    }
    list_usages(*child, is_command ? usages.size() - 1 : owner, usages);
  }
}

// For the installer and the shell, so they are not listed.
void define_self_description(CLI::App& root, Arguments& args) {
  const auto usages = [&root] {
    std::vector<cli::Usage> list(1);
    list_usages(root, 0, list);
    return list;
  };
  root.add_subcommand("manual-page")->group("")->callback([=] {
    fmt::print("{}", cli::manual_page(usages()));
  });
  CLI::App* complete = root.add_subcommand("complete")->group("");
  complete->add_option("line", args.line);
  complete->callback([=, &args] {
    const std::vector<std::string_view> words = split(args.line, " ");
    std::vector<std::string> typed(words.begin(), words.end());
    if (args.line.ends_with(' ')) typed.emplace_back();
    for (const std::string& word : cli::completions(usages(), typed)) fmt::print("{}\n", word);
  });
}

// Throws if the parser has stopped at a word that resembles a command or an option.
void suggest_for_unknown_word(CLI::App& root) {
  CLI::App* command = &root;
  while (!command->get_subcommands().empty() &&
         !command->get_subcommands().front()->get_name().empty())
    command = command->get_subcommands().front();
  const std::vector<std::string> unknown = root.remaining(true);
  if (unknown.empty()) return;
  std::vector<cli::Usage> usages(1);
  list_usages(*command, 0, usages);
  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  const bool is_option = word.starts_with('-');
  std::vector<std::string_view> names;
  for (const cli::Usage& usage : usages) {
    if (!is_option && usage.words.size() == 1) names.push_back(usage.words.front());
  }
  if (!is_option && names.empty()) return;
  for (const cli::Usage::Parameter& parameter : usages.front().parameters) {
    if (is_option) names.insert(names.end(), parameter.flags.begin(), parameter.flags.end());
  }
  std::string hint = suggestion(word, names);
  if (hint.empty())
    hint = is_option ? "; see --help" : fmt::format("; there are {}", fmt::join(names, ", "));
  throw std::invalid_argument(
      fmt::format("there is no {} {}{}", is_option ? "option" : "command", word, hint));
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
  define_site_commands(root, args.context, args.site);
  define_project_commands(root, args);
  define_additions(root, args);
  define_user_commands(root, args.context, args.users);
  define_rollouts(*root.get_subcommand("version"), args.context, args.rollouts);
  define_statistics(root, args);
  define_job_commands(root, args.context, args.jobs);
  define_inquiries(root, args.context, args.inquiry);
  define_simulate(root, args);
  define_self_description(root, args);
  argc = take_exact_arguments({argv, static_cast<std::size_t>(argc)},
                              args.jobs.submission.sweep.arguments);
  try {
    root.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) suggest_for_unknown_word(root);
    return root.exit(error);
  }
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) { return allot::run_program("allot", run, argc, argv); }
