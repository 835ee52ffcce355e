// `allot submit`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/format.h"
#include "base/text.h"
#include "batches/commands.h"
#include "batches/names.h"
#include "batches/progress.h"
#include "cli/output.h"
#include "project/apps/apps.h"
#include "project/jobs/preview.h"

namespace allot::batches {
namespace {

fs::path template_to_use(const config::Project& project, const fs::path& given,
                         const std::string& usual_name) {
  const fs::path usual = project.directory / "templates" / usual_name;
  return given.empty() && fs::exists(usual) ? usual : given;
}

project::BatchSpec spec_of(cli::Session& session, SubmitRequest request) {
  project::BatchSpec& spec = request.spec;
  const App app = project::find_app(session.connection, spec.app);
  if (const fs::path file =
          template_to_use(session.project, request.input_template, app.name + "_in");
      !file.empty())
    spec.input_template = project::read_input_template(file);
  if (const fs::path file =
          template_to_use(session.project, request.output_template, app.name + "_out");
      !file.empty() && spec.outputs.empty()) {
    if (request.has_output_limit) {
      throw std::invalid_argument(fmt::format(
          "{} sets the limits of the outputs, so --output-limit needs --output", file.string()));
    }
    spec.output_template.emplace(file);
  }

  project::Arguments& arguments = request.sweep.arguments;
  if (request.command_line) arguments = project::shell_words(*request.command_line);
  if (spec.input_template && arguments.empty()) {
    arguments = project::client_words(spec.input_template->command_line);
  } else if (spec.input_template) {
    spec.input_template->command_line.clear();
  }
  for (const fs::path& path : request.inputs)
    spec.shared_inputs.push_back({path, project::own_name_of(path)});
  spec.jobs = project::jobs_of(request.sweep, spec.input_template, request.inputs.size(),
                               project::abilities_of(app));
  const bool is_labelled = !spec.job_class.empty() || spec.owner != UserId{};
  if ((session.project.options.life_cycle || is_labelled) && !spec.batch) spec.batch = "";
  return std::move(spec);
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "Warning: {}\n", warning);
}

void show_preview(const Context& context, cli::Session& session, const project::BatchSpec& spec) {
  constexpr std::size_t jobs_shown = 10;
  const project::Preview preview =
      project::preview(session.connection, session.project, spec, jobs_shown);
  warn(preview.warnings);
  const Workunit& first = preview.first.workunit;
  const SendableResult& demands = preview.first.figures;
  cli::Json json{{"dry_run", true},
                 {"jobs", spec.jobs.size},
                 {"fpops", first.estimate.value},
                 {"cpus", first.rules.cpus > 0 ? cli::Json(first.rules.cpus) : cli::Json()},
                 {"memory", demands.memory.value},
                 {"disk", demands.disk.value},
                 {"deadline_seconds", first.delay_bound.count()},
                 {"outputs", preview.outputs}};
  std::string text;
  for (const project::Preview::Job& job : preview.jobs) {
    json["first_jobs"].push_back({{"name", job.name},
                                  {"arguments", job.arguments},
                                  {"inputs", job.inputs},
                                  {"already_present", job.present}});
    text += printable(fmt::format(
                "{}: {}{}{}", job.name, project::shell_line(spec.app, job.arguments),
                job.inputs.empty() ? "" : fmt::format("  # with {}", fmt::join(job.inputs, ", ")),
                job.present ? "  # exists already" : "")) +
            '\n';
  }
  if (spec.jobs.size > jobs_shown)
    text += fmt::format("... and {} more\n", spec.jobs.size - jobs_shown);
  if (const auto runtime = spec.figures.runtime)
    text += fmt::format("Each runs for about {}.\n", short_time(Seconds{*runtime}));
  text += fmt::format(
      "Each needs {}{} of memory and {} of disk, has {} until its deadline, and returns {}.\n"
      "This would submit {}. Nothing was submitted.",
      first.rules.cpus > 0 ? counted(first.rules.cpus, "CPU") + ", " : "",
      short_size(demands.memory.value), short_size(demands.disk.value),
      short_time(first.delay_bound),
      preview.outputs.empty() ? "no file"
                              : printable(fmt::to_string(fmt::join(preview.outputs, ", "))),
      jobs_counted(spec.jobs.size));
  print(context, json, text);
}

}  // namespace

void submit(const Context& context, SubmitRequest request) {
  cli::Session session(context);
  const bool dry_run = request.dry_run;
  const project::BatchSpec spec = spec_of(session, std::move(request));
  if (dry_run) {
    show_preview(context, session, spec);
    return;
  }
  ProgressBar bar;
  const project::Submitted done =
      project::submit(session.connection, session.project, spec,
                      [&](std::size_t made, std::size_t total) { bar.show(made, total); });
  bar.wipe();
  warn(done.warnings);

  cli::Json json{{"jobs", done.added}, {"already_present", done.present}};
  std::string text = fmt::format("Submitted {} to {}.", jobs_counted(done.added), spec.app);
  if (done.present > 0)
    text += fmt::format(" The batch had {} already.", jobs_counted(done.present));
  if (done.to_retry > 0) {
    text += fmt::format(" Of those, {} failed or were cancelled; `allot retry {}` runs them again.",
                        done.to_retry, done.batch);
  }
  if (!done.batch.empty()) json["batch"] = done.batch;
  const bool is_whole = session.project.options.life_cycle;
  if (is_whole && !done.has_outputs) text += "\nOnly standard error will come back; see --output.";
  if (is_whole && !done.batch.empty())
    text += fmt::format("\nFetch the outputs with `allot collect {} FOLDER`.", done.batch);
  print(context, json, text);
}

}  // namespace allot::batches
