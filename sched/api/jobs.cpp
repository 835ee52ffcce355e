#include "api/jobs.h"

#include <climits>

#include <fmt/ranges.h>

#include "api/files.h"
#include "api/limits.h"
#include "base/format.h"
#include "db/batches/pauses.h"
#include "project/batches/causes.h"
#include "project/batches/names.h"
#include "project/results/answers.h"

namespace allot::api {
namespace {

Json json_of_attempt(const Desk& desk, const db::Attempt& attempt) {
  const bool is_reported = attempt.received != TimePoint{} && attempt.outcome != Outcome::detached;
  const auto if_reported = [&](auto value) { return is_reported ? Json(value) : Json(); };
  return {{"name", desk.requester.own_name(attempt.name)},
          {"state", project::state_name(attempt)},
          {"host", number(attempt.host)},
          {"version", version_text(attempt.version)},
          {"sent", number(attempt.sent)},
          {"deadline", number(attempt.deadline)},
          {"received", if_reported(number(attempt.received))},
          {"run_seconds", if_reported(attempt.elapsed.count())},
          {"exit_status", if_reported(attempt.exit_status)},
          {"reason", unless_empty(desk.retold(project::cause_of(attempt)))},
          {"before_retry", attempt.earlier}};
}

// As "a=1 b=2".
std::string text_of_row(const Json& row) {
  std::vector<std::string> cells;
  for (const auto& cell : row.items())
    cells.push_back(fmt::format("{}={}", cell.key(), cell.value().get<std::string>()));
  return fmt::to_string(fmt::join(cells, " "));
}

Json json_of_job(const Desk& desk, const db::JobRecord& job, bool is_paused) {
  Json row = job.row.empty() ? Json() : Json::parse(job.row);
  db::Attempt run{.host = job.host, .version = job.version, .elapsed = job.run_time};
  if (run.host == HostId{} && !job.attempts.empty() && !job.attempts.back().earlier)
    run = job.attempts.back();
  const auto if_sent = [&](auto value) { return run.host != HostId{} ? Json(value) : Json(); };
  // An object copies its values whenever it grows.
  Json json = Json::object();
  json.get_ref<Json::object_t&>().reserve(13);
  json["name"] = desk.requester.own_name(job.name);
  json["input"] = unless_empty(row.is_null() ? job.input : text_of_row(row));
  json["state"] = project::state_name(job);
  json["reason"] = unless_empty(desk.retold(project::reason_of(job, is_paused)));
  json["purged"] = job.purged.has_value();
  json["host"] = if_sent(number(run.host));
  json["version"] = if_sent(version_text(run.version));
  json["run_seconds"] = if_sent(run.elapsed.count());
  json["attempt_count"] = job.purged ? job.purged->attempts : std::ssize(job.attempts);
  if (!row.is_null()) json["row"] = std::move(row);
  Json& attempts = json["attempts"] = Json::array();
  for (const db::Attempt& attempt : job.attempts)
    attempts.push_back(json_of_attempt(desk, attempt));
  return json;
}

std::optional<JobStatus> status_for(const std::string& state) {
  if (state.empty()) return std::nullopt;
  if (state == "done") return JobStatus::done;
  if (state == "failed") return JobStatus::failed;
  if (state == "cancelled") return JobStatus::cancelled;
  if (state == "waiting" || state == "running" || state == "suspended")
    return JobStatus::unfinished;
  throw project::SubmitError(
      project::SubmitError::Kind::invalid,
      "state must be waiting, running, suspended, done, failed or cancelled");
}

// Its lowest bit says which of the two lists it is in.
std::string text_of_cursor(const db::JobCursor& cursor) {
  return std::to_string((2 * cursor.position) + (cursor.among_foreign ? 1 : 0));
}

db::JobCursor cursor_in(const Call& call) {
  const std::uint64_t code = call.whole("after", 0, 0, INT64_MAX);
  return {code % 2 == 1, static_cast<std::int64_t>(code / 2)};
}

}  // namespace

Json list_jobs(const Desk& desk, const Call& call) {
  const std::string state = call.text("state");
  const std::size_t limit = call.whole("limit", most_jobs_in_a_page, 1, most_jobs_in_a_page);
  const bool with_outputs = call.flag("outputs");
  db::JobCursor cursor = cursor_in(call);
  const db::Batch batch = project::batch_named(desk.connection, desk.requester, call.names.at(0));
  const bool is_paused = db::reason_for_pause(desk.connection, batch.id).has_value();

  Json jobs = Json::array();
  Json next;
  while (next.is_null()) {
    const auto page = db::next_jobs(desk.connection, batch.id, status_for(state), cursor);
    if (page.empty()) break;
    for (const db::JobRecord& job : page) {
      if (!state.empty() && project::state_name(job) != state) continue;
      Json& json = jobs.emplace_back(json_of_job(desk, job, is_paused));
      if (with_outputs) json["outputs"] = outputs_of(desk, batch, job);
      if (with_outputs && !desk.requester.submitter && job.status == JobStatus::failed) {
        const fs::path uploads = project::failed_uploads_folder(desk.project, batch.name, job.name);
        if (fs::exists(uploads)) json["uploads"] = uploads.string();
      }
      if (jobs.size() < limit) continue;
      next = text_of_cursor({cursor.among_foreign, job.position});
      break;
    }
  }
  Json page{{"next", next}};
  page["jobs"] = std::move(jobs);
  return page;
}

Json show_job(const Desk& desk, const Call& call) {
  const db::JobRecord job = project::job_named(desk.connection, desk.requester, call.names.at(0));
  Json json = json_of_job(desk, job, false);
  for (std::size_t i = 0; i < job.attempts.size(); ++i)
    json["attempts"][i]["stderr"] = project::standard_error_of(job.attempts[i]);
  return json;
}

}  // namespace allot::api
