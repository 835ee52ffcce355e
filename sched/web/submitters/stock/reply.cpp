#include "web/submitters/stock/reply.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "project/batches/causes.h"

namespace allot::web::stock {
namespace {

constexpr auto failure_words = std::to_array<std::pair<unsigned, std::string_view>>(
    {{failure::unsendable, "couldnt_send_result"},
     {failure::too_many_errors, "too_many_error_results"},
     {failure::no_agreement, "too_many_success_results"},
     {failure::too_many_results, "too_many_total_results"},
     {failure::cancelled, "cancelled"}});

// The archive does not say in which way a job has failed.
unsigned failures_of(const db::JobRecord& job) {
  if (job.status == JobStatus::done || job.status == JobStatus::unfinished) return 0;
  if (job.error_mask != 0) return job.error_mask;
  return job.status == JobStatus::cancelled ? failure::cancelled : failure::too_many_errors;
}

// Clients take any but 0 to mean that the outputs can be fetched. A purged job has no tasks, and
// goes by the id that it first had.
std::int64_t answer_id(const db::JobRecord& job, Tasks tasks) {
  if (job.status != JobStatus::done) return 0;
  const auto task = std::ranges::find(tasks, true, &db::TaskFacts::is_canonical);
  return task != tasks.end() ? number(task->id) : job.position;
}

void write_details(xml::Writer& out, const db::JobRecord& job, Tasks tasks) {
  const unsigned failures = failures_of(job);
  for (const auto& [bit, word] : failure_words) {
    if ((failures & bit) != 0) out.field("error", word);
  }
  for (const db::TaskFacts& task : tasks) {
    if (failures != 0 && task.outcome == Outcome::client_error)
      out.field("exit_status", task.exit_status);
    if (task.is_canonical) out.field("cpu_time", task.cpu_time.count());
  }
  if (job.status != JobStatus::unfinished) {
    out.field("status", failures == 0 ? "done" : "error");
  } else {
    out.field("status", job.is_running() || job.has_canonical_result || job.needs_validation
                            ? "in_progress"
                            : "queued");
  }
}

std::string_view words_for(const db::TaskFacts& task) {
  // By the numbers of Validation, and of Outcome.
  static constexpr auto successes = std::to_array<std::string_view>(
      {"Completed, waiting for validation", "Completed and validated",
       "Completed, marked as invalid", "Completed, can't validate",
       "Completed, validation inconclusive", "Completed, too late to validate"});
  static constexpr auto endings = std::to_array<std::string_view>(
      {"Unknown", "Completed", "Couldn't send", "Error while computing", "Timed out - no response",
       "Didn't need", "Validate error", "Abandoned"});
  if (task.state == ServerState::inactive) return "Inactive";
  if (task.state == ServerState::unsent) return "Unsent";
  if (task.state == ServerState::in_progress) return "In progress";
  if (task.outcome == Outcome::success && number(task.validation) < successes.size())
    return successes.at(number(task.validation));
  if (task.outcome == Outcome::client_error && !exit_status::tells_of_the_run(task.exit_status))
    return task.exit_status < 0 ? "Error" : "Aborted";
  return endings.at(number(task.outcome) < endings.size() ? number(task.outcome) : 0);
}

// The canonical one, or else the last that has run to an end. Null if there is none.
const db::TaskFacts* telling_task(Tasks tasks) {
  const db::TaskFacts* found = nullptr;
  for (const db::TaskFacts& task : tasks) {
    if (task.is_canonical) return &task;
    if (task.outcome == Outcome::success || task.outcome == Outcome::client_error ||
        task.outcome == Outcome::validate_error)
      found = &task;
  }
  return found;
}

// The clients unescape it, although it stands in CDATA.
void write_standard_error(xml::Writer& out, std::string_view text) {
  out.raw("<stderr_out><![CDATA[");
  while (!text.empty()) {
    out.raw(xml::escape(as_text(text.substr(0, text.find('\n')))) + '\n');
    text = after(text, "\n");
  }
  out.raw("]]></stderr_out>");
}

}  // namespace

// XML has no place for the last two characters of the first plane.
std::string as_text(std::string_view bytes) {
  return replace_all(replace_all(valid_utf8(std::string(bytes)), "\xef\xbf\xbe", "?"),
                     "\xef\xbf\xbf", "?");
}

std::string reply_to(std::string_view call, std::string_view elements) {
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n<{0}>\n{1}</{0}>\n", call,
                     elements);
}

std::string error_reply(std::string_view call, std::string_view message) {
  constexpr std::size_t longest_message = 2000;
  return reply_to(
      call,
      xml::parent("error", xml::element("error_num", -1) +
                               xml::element("error_msg", as_text(head(message, longest_message)))));
}

void write_batch(xml::Writer& out, const BatchReport& batch, TimePoint now) {
  const db::BatchOverview& at = batch.overview;
  const bool has_ended = at.jobs > 0 && at.ended() >= at.jobs;
  // The stored state follows the last job's end by a moment.
  const bool has_just_ended = has_ended && batch.facts.state == db::BatchState::in_progress;
  const std::optional<Seconds> left = at.ended() < at.jobs ? at.time_left() : std::nullopt;
  out.field("id", batch.id);
  out.field("create_time", number(batch.facts.created));
  out.field("expire_time", number(batch.facts.expires));
  out.field("est_completion_time", left ? number(later(now, *left)) : 0);
  out.field("njobs", at.jobs);
  // Rounding must not make a large batch look finished.
  out.field("fraction_done", fmt::format("{}", static_cast<double>(at.ended()) /
                                                   std::max(1.0, static_cast<double>(at.jobs))));
  out.field("nerror_jobs", at.ended() - at.done);
  out.field("state", number(has_just_ended ? db::BatchState::complete : batch.facts.state));
  out.field("completion_time", number(has_just_ended ? now : batch.facts.completed));
  out.field("credit_estimate", 0);
  out.field("credit_canonical", batch.credit);
  out.field("name", as_text(batch.name));
  out.field("app_name", as_text(batch.facts.app));
  if (batch.cpu_time) out.field("total_cpu_time", batch.cpu_time->count());
}

void write_job(xml::Writer& out, const db::JobRecord& job, const std::string& name, Tasks tasks,
               bool with_details) {
  out.open("job");
  out.field("id", job.purged ? job.position : number(job.id));
  out.field("name", as_text(name));
  out.field("canonical_instance_id", answer_id(job, tasks));
  if (with_details) write_details(out, job, tasks);
  out.close("job");
}

void write_job_status(xml::Writer& out, const db::JobRecord& job, const std::string& name) {
  out.open("job");
  out.field("job_name", as_text(name));
  if (job.status != JobStatus::unfinished) {
    out.field("status", job.status == JobStatus::done ? "DONE" : "ERROR");
  } else {
    out.field("status",
              std::ranges::all_of(job.attempts, &db::Attempt::earlier) ? "UNSENT" : "IN_PROGRESS");
  }
  out.close("job");
}

void write_completed_job(xml::Writer& out, const db::JobRecord& job, Tasks tasks) {
  out.open("completed_job");
  out.field("error_mask", failures_of(job));
  if (job.status == JobStatus::done) out.field("canonical_resultid", answer_id(job, tasks));
  if (const db::TaskFacts* task =
          job.status == JobStatus::unfinished ? nullptr : telling_task(tasks)) {
    if (!task->is_canonical) out.field("error_resultid", number(task->id));
    out.field("exit_status", task->exit_status);
    out.field("elapsed_time", task->elapsed.count());
    out.field("cpu_time", task->cpu_time.count());
    const auto attempt = std::ranges::find_if(
        job.attempts, [&](const db::Attempt& it) { return !it.earlier && it.name == task->name; });
    write_standard_error(out,
                         attempt != job.attempts.end() ? project::standard_error_of(*attempt) : "");
  } else if (job.purged) {
    if (job.status == JobStatus::done) out.field("exit_status", 0);
    out.field("elapsed_time", job.run_time.count());
    write_standard_error(out, job.purged->reason);
  }
  out.close("completed_job");
}

void write_instance(xml::Writer& out, const db::TaskFacts& task, const std::string& name,
                    std::span<const std::uintmax_t> output_sizes) {
  out.open("instance");
  out.field("name", as_text(name));
  out.field("id", number(task.id));
  out.field("state", words_for(task));
  for (const std::uintmax_t size : output_sizes)
    out.raw(xml::parent("outfile", xml::element("size", size)));
  out.close("instance");
}

}  // namespace allot::web::stock
