// The options of the commands on jobs and batches.
#include <fmt/core.h>

#include "definitions.h"
#include "remote/login.h"
#include "units.h"

namespace allot {
namespace {

void add_file_options(CLI::App& submit, project::SubmitRequest& jobs) {
  CLI::Option* each = add_path(submit, "--each", jobs.sweep.each,
                               "A job for each file, or each folder, in this folder")
                          ->excludes("--count");
  CLI::Option* table =
      add_path(submit, "--table", jobs.sweep.table, "A job for each row of this CSV or TSV file")
          ->excludes("--count")
          ->excludes(each);
  submit
      .add_flag("--decimal-comma", jobs.sweep.decimal_comma,
                "Give the program 0.5 for a cell that holds 0,5")
      ->needs(table);
  submit
      .add_option("--input-name", jobs.sweep.input_name,
                  "What the program calls that file; by default it is standard input")
      ->needs(each);
  add_path(submit, "--input", jobs.inputs,
           "A file or folder for every job's folder; may be repeated")
      ->allow_extra_args(false);
  CLI::Option* output =
      add_path(
          submit, "--output", jobs.spec.outputs,
          "A file, folder or pattern that the program writes; may be repeated; by default stdout")
          ->allow_extra_args(false);
  CLI::Option* limit = add_size(submit, "--output-limit", jobs.spec.output_limit.value,
                                "The size that each output may have")
                           ->each([&](const std::string&) { jobs.has_output_limit = true; })
                           ->default_str("1e8");
  add_path(submit, "--input-template", jobs.input_template,
           "A stock template; by default templates/APP_in, if it exists");
  add_path(submit, "--output-template", jobs.output_template,
           "A stock template; by default templates/APP_out, if it exists")
      ->excludes(output, limit);
}

CLI::Option* add_count(CLI::App& command, const char* name, std::optional<double>& target,
                       const char* description) {
  return command.add_option_function<int>(
      name, [&target](int value) { target = value; }, description);
}

// Those that a retry can change too.
void add_limit_options(CLI::App& command, project::Figures& figures) {
  add_count(command, "--cpus", figures.cpus, "How many CPUs the client sets aside for a task")
      ->check(CLI::Range(1, 4096));
  add_size(command, "--memory", figures.memory, "The memory that a task needs, such as 500M or 4G");
  add_size(command, "--disk", figures.disk, "The disk space that a task needs");
  CLI::Option* runtime = add_time(command, "--runtime", figures.runtime,
                                  "About how long a job runs, such as 90s, 10m or 2h")
                             ->check(CLI::Range(0.001, 365 * one_day.count()).description(""));
  const CLI::Range positive(1.0, 1e30, "POSITIVE");
  command.add_option("--fpops", figures.estimate, "The same, in floating-point operations")
      ->check(positive)
      ->excludes(runtime);
  command.add_option("--fpops-bound", figures.bound, "Operations before a task is aborted")
      ->check(positive);
  add_time(command, "--deadline", figures.delay_bound,
           "From sending to the deadline, such as 90 (seconds), 5m, 2h or 7d")
      ->check(CLI::Range(1.0, 365 * one_day.count()).description(""));
  add_count(command, "--priority", figures.priority, "Higher goes first");
}

void add_figure_options(CLI::App& submit, project::Figures& figures) {
  add_limit_options(submit, figures);
  add_count(submit, "--quorum", figures.quorum, "How many results are compared")
      ->check(CLI::Range(1, 100));
  add_count(submit, "--copies", figures.copies,
            "How many times each job is run at first; at least the quorum")
      ->check(CLI::Range(1, 100));
  const std::map<std::string, std::string> defaults{{"--memory", "5e8"},
                                                    {"--disk", "1e9"},
                                                    {"--fpops", "3.6e12"},
                                                    {"--fpops-bound", "24 times the estimate"},
                                                    {"--deadline", "7d"},
                                                    {"--priority", "0"},
                                                    {"--quorum", "1 of a trusted account, or 2"}};
  for (const auto& [name, usual] : defaults) submit.get_option(name)->default_str(usual);
}

// Slurm and HTCondor take a bare number for megabytes. The client's own files in a task's folder
// come to more than the least here, so it would abort every task.
void check_bare_sizes(const project::Figures& figures) {
  constexpr double least_disk = 1e4;
  for (const auto& [name, size] :
       {std::pair("--memory", figures.memory), std::pair("--disk", figures.disk)}) {
    if (!size || *size >= 1e5) continue;
    const std::string hint =
        fmt::format("{0} {1:g} is in bytes; for megabytes, write {1:g}M", name, *size);
    if (std::string_view(name) == "--disk" && *size < least_disk) throw std::invalid_argument(hint);
    fmt::print(stderr, "Warning: {}\n", hint);
  }
}

void define_submit(CLI::App& root, const cli::Context& context, JobArguments& args) {
  project::SubmitRequest& jobs = args.submission;
  project::BatchSpec& spec = jobs.spec;
  CLI::App* submit = add_command(root, "submit", "Create jobs, all of them or none");
  submit->footer("The program's exact arguments may follow --, in place of --command-line.");
  submit->add_option("app", spec.app, "The app's name")->required();
  submit->add_option("--batch", args.batch,
                     "The batch's name; jobs that it has already are passed over");
  submit->add_option("--count", jobs.sweep.count, "How many jobs")
      ->check(CLI::Range(1, 10'000'000));
  submit->add_option("--name", spec.job_name, "The job's name, or the stem of the jobs' names");
  submit->add_option_function<std::string>(
      "--command-line", [&](const std::string& line) { jobs.command_line = line; },
      "Arguments, split as by a shell; {n} is the job's number, {input} its file from --each, "
      "and {COLUMN} its cell from --table");
  submit->add_flag("--resumable", spec.resumable,
                   "The program makes its own checkpoints, so a restarted task keeps its files");
  submit->add_flag("--trusted-only", spec.trusted_only, "Send the batch to trusted accounts only");
  submit->add_option("--class", spec.job_class,
                     "The batch's class in reservations.cfg, if not the app's name");
  submit
      ->add_option("--user", args.owner,
                   "The id of the user who submits the batch, for groups and shares")
      ->check(CLI::PositiveNumber)
      ->default_str("");
  submit->add_flag("--dry-run", jobs.dry_run, "Show the first jobs, and submit nothing");
  add_file_options(*submit, jobs);
  add_figure_options(*submit, spec.figures);
  submit->callback([&] {
    if (jobs.command_line && !jobs.sweep.arguments.empty())
      throw std::invalid_argument("give the arguments with --command-line or after --, not both");
    check_bare_sizes(spec.figures);
    spec.owner = UserId{args.owner};
    if (!args.batch.empty()) spec.batch = args.batch;
    batches::submit(context, jobs);
  });
}

void define_watching(CLI::App& root, const cli::Context& context, JobArguments& args) {
  CLI::App* jobs = add_command(root, "jobs", "List a batch's jobs, with their states and attempts");
  jobs->add_option("batch", args.batch, "The batch's name")->required();
  jobs->add_option("--state", args.state,
                   "Only the waiting, running, suspended, done, failed or cancelled ones")
      ->transform(CLI::IsMember({"waiting", "running", "suspended", "done", "failed", "cancelled"},
                                CLI::ignore_case));
  jobs->callback([&] { batches::list_jobs(context, args.batch, args.state); });

  CLI::App* logs = add_command(root, "logs", "Show the standard error of each attempt at a job");
  logs->add_option("job", args.job, "The job's name")->required();
  logs->callback([&] { batches::show_logs(context, args.job); });

  CLI::App* wait =
      add_command(root, "wait", "Wait for a batch; fail unless every job has its answer");
  CLI::App* collect = add_command(root, "collect", "Wait for a batch, and copy its outputs");
  for (CLI::App* command : {wait, collect}) {
    command->add_option("batch", args.batch, "The batch's name")->required();
    add_time(*command, "--timeout", args.timeout, "Wait no longer than this, such as 0, 90 or 2h")
        ->default_str("");
    command->callback(
        [&] { batches::wait(context, args.batch, Seconds{args.timeout}, args.folder); });
  }
  add_path(*collect, "folder", args.folder, "Gets a folder for each job, and manifest.csv")
      ->required();
}

void define_changes(CLI::App& root, const cli::Context& context, JobArguments& args) {
  CLI::App* cancel = add_command(root, "cancel", "Cancel the jobs that have not ended");
  CLI::App* retry =
      add_command(root, "retry", "Run failed and cancelled jobs again, and resume a paused batch");
  for (CLI::App* command : {cancel, retry})
    command->add_option("names", args.names, "Of batches or of jobs")->required()->default_str("");
  cancel->callback([&] { batches::cancel(context, args.names); });

  retry->footer("New limits also go to the jobs that are still waiting.");
  add_limit_options(*retry, args.limits.figures);
  add_size(*retry, "--output-limit", args.limits.output_limit,
           "The size that each output may have");
  retry->callback([&] {
    check_bare_sizes(args.limits.figures);
    batches::retry(context, args.names, args.limits);
  });

  CLI::App* remove = add_command(root, "delete", "Remove a batch, with its inputs and outputs");
  remove->add_option("batch", args.batch, "The batch's name")->required();
  remove->add_flag("-y,--yes", args.confirmed, "Do not ask first");
  remove->callback([&] { batches::remove(context, args.batch, args.confirmed); });
}

void define_login_commands(CLI::App& root, const cli::Context& context, JobArguments& args) {
  CLI::App* login =
      add_command(root, "login", "Save a project's URL and your key, to submit from here");
  login->footer("The key is taken from ALLOT_KEY, or asked for.");
  login->add_option("url", args.url, "The project's URL")->required();
  add_path(*login, "--ca-file", args.authorities,
           "The project's certificate, if no public authority has signed it")
      ->check(CLI::ExistingFile);
  login->callback([&] { remote::log_in(context, args.url, args.authorities); });
  add_command(root, "logout", "Remove the saved key")->callback([&] { remote::log_out(context); });
}

}  // namespace

void define_job_commands(CLI::App& root, const cli::Context& context, JobArguments& args) {
  define_login_commands(root, context, args);
  define_submit(root, context, args);
  define_watching(root, context, args);
  define_changes(root, context, args);
}

int take_exact_arguments(std::span<char*> words, project::Arguments& arguments) {
  const auto place_of = [](auto range, std::string_view word) {
    return std::ranges::find(range, word, [](const char* one) { return std::string_view(one); }) -
           range.begin();
  };
  const auto dashes = place_of(words, "--");
  if (place_of(words, "submit") >= dashes || dashes == std::ssize(words))
    return static_cast<int>(words.size());
  arguments.assign(words.begin() + dashes + 1, words.end());
  return static_cast<int>(dashes);
}

}  // namespace allot
