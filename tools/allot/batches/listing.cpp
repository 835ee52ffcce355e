// `allot jobs` and `allot logs`.
#include <csignal>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/format.h"
#include "base/text.h"
#include "batches/commands.h"
#include "batches/names.h"
#include "cli/output.h"
#include "db/batches/archive.h"
#include "db/batches/pauses.h"
#include "project/batches/causes.h"

namespace allot::batches {
namespace {

using cli::Json;

Json unless_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of_attempt(const db::Attempt& attempt) {
  const bool is_reported = attempt.received != TimePoint{} && attempt.outcome != Outcome::detached;
  const auto if_reported = [&](auto value) { return is_reported ? Json(value) : Json(); };
  return {{"name", attempt.name},
          {"state", project::state_name(attempt)},
          {"host", number(attempt.host)},
          {"version", version_text(attempt.version)},
          {"sent", number(attempt.sent)},
          {"deadline", number(attempt.deadline)},
          {"received", if_reported(number(attempt.received))},
          {"run_seconds", if_reported(attempt.elapsed.count())},
          {"exit_status", if_reported(attempt.exit_status)},
          {"reason", unless_empty(project::cause_of(attempt))},
          {"before_retry", attempt.earlier}};
}

// The name of its file, or its row as "a=1 b=2".
std::string input_of(const db::JobRecord& job) {
  if (job.row.empty()) return job.input;
  std::vector<std::string> cells;
  const Json row = Json::parse(job.row);
  for (const auto& cell : row.items())
    cells.push_back(fmt::format("{}={}", cell.key(), cell.value().get<std::string>()));
  return fmt::to_string(fmt::join(cells, " "));
}

Json json_of_job(const db::JobRecord& job, bool is_paused) {
  Json json{{"name", job.name},
            {"input", unless_empty(input_of(job))},
            {"state", project::state_name(job)},
            {"reason", unless_empty(project::reason_of(job, is_paused))},
            {"purged", job.purged.has_value()}};
  if (!job.row.empty()) json["row"] = Json::parse(job.row);
  Json& attempts = json["attempts"] = Json::array();
  for (const db::Attempt& attempt : job.attempts) attempts.push_back(json_of_attempt(attempt));
  return json;
}

std::string shown(const std::string& text) { return printable(valid_utf8(text)); }

// The columns are as wide as the first jobs need, so that no line has to wait for the last job.
class JobLines {
 public:
  JobLines(std::span<const db::JobRecord> first, bool is_paused) : is_paused_(is_paused) {
    for (const db::JobRecord& job : first) {
      name_width_ = std::max(name_width_, job.name.size() + 1);
      input_width_ = std::max(input_width_, head(input_of(job), longest_input).size());
    }
    write({"job", "input", "state", "attempts", "host", "version", "time", "reason"});
  }

  void add(const db::JobRecord& job) const {
    db::Attempt last{.host = job.host, .version = job.version, .elapsed = job.run_time};
    if (last.host == HostId{} && !job.attempts.empty() && !job.attempts.back().earlier)
      last = job.attempts.back();
    const bool was_sent = last.host != HostId{};
    const std::string input = shown(input_of(job));
    write(
        {shown(job.name),
         input.size() > longest_input ? std::string(head(input, longest_input - 3)) + "..." : input,
         std::string(project::state_name(job)),
         std::to_string(job.purged ? job.purged->attempts : std::ssize(job.attempts)),
         was_sent ? std::to_string(number(last.host)) : "",
         was_sent ? version_text(last.version) : "",
         last.elapsed > Seconds{} ? short_time(last.elapsed) : "",
         project::reason_of(job, is_paused_)});
  }

 private:
  static constexpr std::size_t longest_input = 40;

  void write(const std::array<std::string, 8>& cells) const {
    const std::string line = fmt::format("{:<{}} {:<{}}  {:<9} {:>8} {:>6} {:>7} {:>8}  {}",
                                         cells[0], name_width_, cells[1], input_width_, cells[2],
                                         cells[3], cells[4], cells[5], cells[6], cells[7]);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }

  bool is_paused_;
  std::size_t name_width_ = 4;
  std::size_t input_width_ = 5;
};

std::optional<JobStatus> status_for(const std::string& state) {
  if (state.empty()) return std::nullopt;
  if (state == "done") return JobStatus::done;
  if (state == "failed") return JobStatus::failed;
  return state == "cancelled" ? JobStatus::cancelled : JobStatus::unfinished;
}

std::string heading_of(const db::Attempt& attempt) {
  std::string text =
      fmt::format("==> {} on host {}, version {}, sent {}: {}", shown(attempt.name),
                  number(attempt.host), version_text(attempt.version), utc_time(attempt.sent),
                  replace_all(project::state_name(attempt), "_", " "));
  if (attempt.elapsed > Seconds{}) text += " after " + short_time(attempt.elapsed);
  if (attempt.state == ServerState::in_progress) text += ", due " + utc_time(attempt.deadline);
  return text + (attempt.earlier ? " (before a retry)" : "");
}

}  // namespace

void list_jobs(const Context& context, const std::string& batch, const std::string& state) {
  cli::Session session(context);
  const db::Batch found = batch_named(session.connection, batch);
  const bool is_paused = db::reason_for_pause(session.connection, found.id).has_value();
  std::signal(SIGPIPE, SIG_DFL);  // For `allot jobs | head`. The database's library ignores it.
  std::optional<JobLines> lines;
  std::size_t count = 0;
  if (context.json) fmt::print("{{\"jobs\": [");
  db::each_job(session.connection, found.id, status_for(state), [&](auto jobs) {
    for (const db::JobRecord& job : jobs) {
      if (!state.empty() && project::state_name(job) != state) continue;
      if (context.json) {
        fmt::print(
            "{}\n  {}", count == 0 ? "" : ",",
            json_of_job(job, is_paused).dump(-1, ' ', false, Json::error_handler_t::replace));
      } else {
        (lines ? *lines : lines.emplace(jobs, is_paused)).add(job);
      }
      ++count;
    }
    return true;
  });
  if (context.json) {
    fmt::print("\n]}}\n");
  } else if (count == 0) {
    fmt::print(stderr, "The batch has no {}jobs.\n", state.empty() ? "" : state + ' ');
  }
}

void show_logs(const Context& context, const std::string& job) {
  cli::Session session(context);
  auto record = db::job_record(session.connection, job);
  if (!record) record = db::archived_job(session.connection, job);
  if (!record) {
    const bool is_batch = db::batch_titled(session.connection, job).has_value();
    throw std::runtime_error(fmt::format("there is no job named {}; `allot jobs {}` lists {} jobs",
                                         job, is_batch ? job : "BATCH",
                                         is_batch ? "that batch's" : "a batch's"));
  }
  Json json = json_of_job(*record, false);
  std::string text =
      record->purged ? "The job has been purged, and what its tasks printed is gone.\n" : "";
  for (std::size_t i = 0; i < record->attempts.size(); ++i) {
    const db::Attempt& attempt = record->attempts[i];
    const std::string messages = project::standard_error_of(attempt);
    json["attempts"][i]["stderr"] = messages;
    text += fmt::format("{}\n{}{}\n", heading_of(attempt), messages,
                        messages.empty() || messages.ends_with('\n') ? "" : "\n");
  }
  const std::string input = input_of(*record);
  const std::string reason = project::reason_of(*record);
  print(context, json,
        fmt::format("{}{}{}: {}{}{}", text, shown(record->name),
                    input.empty() ? "" : fmt::format(" ({})", shown(input)),
                    project::state_name(*record), reason.empty() ? "" : "; ", reason));
}

}  // namespace allot::batches
