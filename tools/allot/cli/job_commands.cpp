#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "db/allot/backlog.h"
#include "db/batches/batches.h"
#include "db/stock/life_cycle.h"
#include "project/batches/collection.h"
#include "project/files/disk.h"
#include "project/jobs/quorum_outlook.h"
#include "project/results/answers.h"

namespace allot::cli {
namespace {

std::string jobs_counted(auto count) {
  return fmt::format("{} job{}", count, count == 1 ? "" : "s");
}

// What holds the batch up, and will until somebody acts.
std::vector<std::string> hindrances_of(Session& session, int batch) {
  std::vector<std::string> found;
  if (const auto held = db::postponed_jobs(session.connection, batch); held.jobs > 0)
    found.push_back("Postponed: " + held.example);
  if (auto obstacle = project::quorum_obstacle(session.connection, session.project, batch))
    found.push_back(std::move(*obstacle));
  if (project::is_short_of_space(session.project))
    found.push_back(project::shortage_text(session.project));
  return found;
}

db::BatchProgress await_jobs(Session& session, int batch, Seconds timeout) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  ProgressBar bar;
  std::vector<std::string> told;
  for (;;) {
    const auto asked = Clock::now();
    const db::BatchProgress at = db::batch_progress(session.connection, batch);
    if (at.ended() >= at.jobs) return at;
    const std::vector<std::string> hindrances = hindrances_of(session, batch);
    for (const std::string& hindrance : hindrances) {
      if (std::ranges::count(told, hindrance) > 0) continue;
      bar.wipe();
      fmt::print(stderr, "{}\n", hindrance);
      told.push_back(hindrance);
    }
    if (asked - start >= timeout) return at;
    bar.show(static_cast<std::size_t>(at.ended()), static_cast<std::size_t>(at.jobs),
             at.failed > 0 ? fmt::format(", {} failed", at.failed) : "");
    // Counting a large batch must not keep the database busy.
    std::this_thread::sleep_for(std::max<Seconds>(Seconds{0.5}, 20 * (Clock::now() - asked)));
  }
}

// A volunteer's computer wrote it, so it must not be able to steer the terminal.
std::string last_words(const std::string& messages) {
  const std::string_view own = after(messages, "<stderr_txt>");
  std::string_view text = trim(own.substr(0, own.find("</stderr_txt>")));
  text.remove_prefix(text.rfind('\n') + 1);
  std::string line(head(text, 200));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

std::string describe_failed(Session& session, const db::Batch& batch) {
  std::vector<WorkunitId> ids = db::failed_jobs(session.connection, batch.id);
  ids.resize(std::min<std::size_t>(ids.size(), 10));
  std::string text;
  for (const Workunit& workunit : db::read_workunits(session.connection, ids)) {
    text +=
        fmt::format("\n  {}: {}", workunit.name, project::describe_failures(workunit.error_mask));
    const auto result =
        std::ranges::find(workunit.results, Outcome::client_error, &Result::outcome);
    if (result != workunit.results.end()) {
      const std::string words = last_words(db::task_messages(session.connection, result->id));
      text += fmt::format("; exit status {}{}{}", result->exit_status, words.empty() ? "" : ": ",
                          words);
    }
    const fs::path uploads =
        project::failed_uploads_folder(session.project, batch.name, workunit.name);
    if (fs::exists(uploads)) text += "; its uploads are in " + uploads.string();
  }
  return text;
}

fs::path template_to_use(const config::Project& project, const fs::path& given,
                         const std::string& usual_name) {
  const fs::path usual = project.directory / "templates" / usual_name;
  return given.empty() && fs::exists(usual) ? usual : given;
}

project::BatchSpec spec_of(Session& session, SubmitRequest request) {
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
  for (const fs::path& path : request.inputs) {
    const fs::path whole = fs::absolute(path).lexically_normal();
    spec.shared_inputs.push_back(
        {path, (whole.has_filename() ? whole : whole.parent_path()).filename()});
  }
  spec.jobs = project::jobs_of(request.sweep, spec.input_template, request.inputs.size(),
                               project::abilities_of(app));
  const bool is_labelled = !spec.job_class.empty() || spec.owner != UserId{};
  if ((session.project.options.life_cycle || is_labelled) && !spec.batch) spec.batch = "";
  return std::move(spec);
}

}  // namespace

void submit(const Context& context, SubmitRequest request) {
  Session session(context);
  const project::BatchSpec spec = spec_of(session, std::move(request));
  ProgressBar bar;
  const project::Submitted done =
      project::submit(session.connection, session.project, spec,
                      [&](std::size_t made, std::size_t total) { bar.show(made, total); });
  bar.wipe();
  for (const std::string& warning : done.warnings) fmt::print(stderr, "Warning: {}\n", warning);

  Json json{{"jobs", done.added}, {"already_present", done.present}};
  std::string text = fmt::format("Submitted {} to {}.", jobs_counted(done.added), spec.app);
  if (done.present > 0)
    text += fmt::format(" The batch had {} already.", jobs_counted(done.present));
  if (!done.batch.empty()) json["batch"] = done.batch;
  const bool is_whole = session.project.options.life_cycle;
  if (is_whole && !done.has_outputs) text += "\nOnly standard error will come back; see --output.";
  if (is_whole && !done.batch.empty())
    text += fmt::format("\nFetch the outputs with `allot collect {} FOLDER`.", done.batch);
  print(context, json, text);
}

void cancel(const Context& context, const std::vector<std::string>& names) {
  Session session(context);
  std::vector<int> batches;
  std::vector<WorkunitId> jobs;
  for (const std::string& name : names) {
    if (const auto batch = db::find_batch(session.connection, name)) {
      batches.push_back(batch->id);
    } else if (const auto named = db::jobs_named(session.connection, {&name, 1}); !named.empty()) {
      jobs.push_back(named[0]);
    } else {
      throw std::runtime_error(
          fmt::format("there is no batch or job named {}; nothing was cancelled", name));
    }
  }
  std::size_t count = db::cancel_and_commit(session.connection, jobs, current_time());
  for (const int batch : batches)
    count += db::cancel_batch(session.connection, batch, current_time());
  print(context, {{"cancelled", count}}, fmt::format("Cancelled {}.", jobs_counted(count)));
}

void wait_for_batch(const Context& context, const std::string& name, Seconds timeout,
                    const fs::path& folder) {
  Session session(context);
  const auto batch = db::find_batch(session.connection, name);
  if (!batch)
    throw std::runtime_error(fmt::format("there is no batch named {}; see `allot status`", name));
  const db::BatchProgress at = await_jobs(session, batch->id, timeout);
  db::record_batch_outcome(session.connection, batch->id, current_time());

  Json json{
      {"jobs", at.jobs}, {"done", at.done}, {"failed", at.failed}, {"cancelled", at.cancelled}};
  std::string text = fmt::format("{} of {} done.", at.done, jobs_counted(at.jobs));
  std::vector<std::string> faults;
  if (at.done < at.jobs) {
    faults.push_back(fmt::format(
        "{} failed, {} cancelled, {} unfinished{}{}", at.failed, at.cancelled, at.jobs - at.ended(),
        at.unknown > 0 ? fmt::format(", {} purged with their outcome unknown", at.unknown) : "",
        describe_failed(session, *batch)));
  } else if (at.jobs == 0) {
    faults.emplace_back("the batch has no jobs, or their rows have been purged");
  }
  const fs::path kept = project::results_folder(session.project, batch->name);
  if (!folder.empty()) {
    const project::Collection got =
        project::collect(session.connection, session.project, *batch, folder);
    json["collected"] = got.copied;
    text +=
        fmt::format(" Copied the outputs of {} to {}.", jobs_counted(got.copied), folder.string());
    if (!got.missing.empty()) {
      faults.push_back(fmt::format(
          "the outputs of {}, such as {}, are not in {}: an assimilator took them, or they have "
          "been removed or changed",
          jobs_counted(got.missing.size()), got.missing.front(), kept.string()));
    }
  } else if (fs::exists(kept)) {
    text += fmt::format(" The outputs are in {}.", kept.string());
  }
  print(context, json, text);
  std::fflush(stdout);
  if (!faults.empty()) throw std::runtime_error(fmt::to_string(fmt::join(faults, "\n")));
}

}  // namespace allot::cli
