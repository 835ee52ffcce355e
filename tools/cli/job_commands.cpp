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
#include "db/batches.h"
#include "db/life_cycle.h"
#include "project/handlers.h"
#include "project/storage.h"

namespace allot::cli {
namespace {

std::string jobs_counted(auto count) {
  return fmt::format("{} job{}", count, count == 1 ? "" : "s");
}

db::BatchProgress await_jobs(db::Connection& connection, int batch, Seconds patience) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  ProgressBar bar;
  std::string hindrance;
  for (;;) {
    const auto asked = Clock::now();
    const db::BatchProgress at = db::batch_progress(connection, batch);
    if (at.ended() >= at.jobs || asked - start >= patience) return at;
    if (const auto held = db::postponed_jobs(connection, batch);
        held.jobs > 0 && hindrance != held.example) {
      hindrance = held.example;
      bar.wipe();
      fmt::print(stderr, "Postponed: {}\n", hindrance);
    }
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

std::string describe_failed(db::Connection& connection, int batch) {
  std::vector<WorkunitId> ids = db::failed_jobs(connection, batch);
  ids.resize(std::min<std::size_t>(ids.size(), 10));
  std::string text;
  for (const life::Work& work : db::read_works(connection, ids)) {
    text += fmt::format("\n  {}: {}", work.name, project::describe_failures(work.failures));
    const auto copy = std::ranges::find(work.copies, Outcome::client_error, &life::Copy::outcome);
    if (copy == work.copies.end()) continue;
    const std::string words = last_words(db::task_messages(connection, copy->id));
    text +=
        fmt::format("; exit status {}{}{}", copy->exit_status, words.empty() ? "" : ": ", words);
  }
  return text;
}

// Each job's folder takes the name of its input, or its number.
std::size_t copy_outputs(const fs::path& kept, const std::string& batch, const fs::path& folder) {
  if (!fs::exists(kept)) return 0;
  if (!fs::proximate(fs::absolute(folder), kept).string().starts_with("..")) {
    throw std::invalid_argument("the outputs are in " + kept.string() + " already");
  }
  fs::create_directories(folder);
  const std::vector<fs::path> jobs = project::visible_entries(kept);
  const std::string prefix = batch + '_';
  const bool shorten = std::ranges::all_of(jobs, [&](const fs::path& job) {
    const std::string name = job.filename();
    return name.starts_with(prefix) && project::is_safe_file_name(name.substr(prefix.size()));
  });
  for (const fs::path& job : jobs) {
    fs::copy(job, folder / job.filename().string().substr(shorten ? prefix.size() : 0),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
  return jobs.size();
}

}  // namespace

void submit(const Context& context, project::Submission submission) {
  Session session(context);
  const bool is_whole = session.project.options.life_cycle;
  const bool is_labelled = !submission.job_class.empty() || submission.submitter != 0;
  if ((is_whole || is_labelled) && !submission.batch) submission.batch = "";
  ProgressBar bar;
  const project::Submitted done =
      project::submit(session.connection, session.project, submission,
                      [&](std::size_t made, std::size_t total) { bar.show(made, total); });
  bar.wipe();

  Json json{{"jobs", done.added}, {"already_present", done.present}};
  std::string text = fmt::format("Submitted {} to {}.", jobs_counted(done.added), submission.app);
  if (done.present > 0)
    text += fmt::format(" The batch had {} already.", jobs_counted(done.present));
  if (submission.batch) json["batch"] = done.batch;
  if (is_whole && !done.has_outputs) text += "\nOnly standard error will come back; see --output.";
  if (is_whole)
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
  std::size_t count = db::cancel_jobs(session.connection, jobs, current_time());
  for (const int batch : batches)
    count += db::cancel_batch(session.connection, batch, current_time());
  print(context, {{"cancelled", count}}, fmt::format("Cancelled {}.", jobs_counted(count)));
}

void wait_for_batch(const Context& context, const std::string& name, Seconds patience,
                    const fs::path& folder) {
  Session session(context);
  const auto batch = db::find_batch(session.connection, name);
  if (!batch)
    throw std::runtime_error(fmt::format("there is no batch named {}; see `allot status`", name));
  const db::BatchProgress at = await_jobs(session.connection, batch->id, patience);

  Json json{
      {"jobs", at.jobs}, {"done", at.done}, {"failed", at.failed}, {"cancelled", at.cancelled}};
  std::string text = fmt::format("{} of {} done.", at.done, jobs_counted(at.jobs));
  const fs::path kept = project::results_folder(session.project, batch->name);
  if (!folder.empty()) {
    const std::size_t copied = copy_outputs(kept, batch->name, folder);
    json["collected"] = copied;
    text += fmt::format(" Copied the outputs of {} to {}.", jobs_counted(copied), folder.string());
    if (std::cmp_less(copied, at.done)) {
      text += fmt::format(" The others went to an assimilator, or have been removed from {}.",
                          kept.string());
    }
  } else if (fs::exists(kept)) {
    text += fmt::format(" The outputs are in {}.", kept.string());
  }
  print(context, json, text);
  if (at.done == at.jobs) return;
  std::fflush(stdout);
  throw std::runtime_error(fmt::format("{} failed, {} cancelled, {} unfinished{}", at.failed,
                                       at.cancelled, at.jobs - at.ended(),
                                       describe_failed(session.connection, batch->id)));
}

}  // namespace allot::cli
