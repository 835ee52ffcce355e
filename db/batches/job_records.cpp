#include "db/batches/job_records.h"

#include <algorithm>
#include <limits>
#include <map>

#include "db/batches/archive.h"
#include "db/batches/outcomes.h"
#include "model/reservations/node.h"

namespace allot::db {
namespace {

// `tables` joins `allot_job j` and `workunit w`, of which a job may lack either.
std::vector<JobRecord> select_records(Connection& connection, const Sql& tables,
                                      const Sql& condition) {
  std::vector<JobRecord> jobs;
  connection.each(
      Sql("SELECT IFNULL(j.id, w.id), IFNULL(j.position, w.id),"
          " IFNULL(j.name, CAST(w.name AS BINARY)), s.input, s.cells, IF(w.id IS NULL, {}, {}),"
          " w.error_mask, w.canonical_resultid > 0, w.need_validate, p.reason,"
          " IFNULL(c.hostid, j.host_id), COALESCE(v.version_num, c.app_version_num, j.version_num),"
          " IFNULL(c.elapsed_time, j.run_seconds), IFNULL(j.answer_files, -1), j.answer_bytes, "
          "w.target_nresults"
          " FROM {} LEFT JOIN allot_job_source s ON s.position = j.position"
          " LEFT JOIN allot_postponed p ON p.workunit_id = w.id"
          " LEFT JOIN result c ON c.id = w.canonical_resultid"
          " LEFT JOIN app_version v ON v.id = c.app_version_id WHERE {}",
          state_of_purged(), state_of_workunit(), tables, condition),
      [&](Row& row) {
        JobRecord& job = jobs.emplace_back();
        row.read(job.id, job.position, job.name, job.input, job.row, job.status, job.error_mask,
                 job.has_canonical_result, job.needs_validation, job.postponed, job.host,
                 job.version, job.run_time, job.answer.files, job.answer.bytes,
                 job.target_nresults);
      });
  return jobs;
}

Attempt read_attempt(Row& row) {
  Attempt attempt;
  row.read(attempt.name, attempt.host, attempt.version, attempt.sent, attempt.deadline,
           attempt.received, attempt.state, attempt.outcome, attempt.validation,
           attempt.exit_status, attempt.elapsed, attempt.report, attempt.outputs, attempt.earlier,
           attempt.suspended);
  return attempt;
}

Sql attempts_from(const Sql& index_hint, const Sql& report) {
  return Sql(
      "r.name, hostid, IFNULL(v.version_num, app_version_num), sent_time, report_deadline,"
      " received_time, server_state, outcome, validate_state, exit_status, elapsed_time, {},"
      " IF(outcome = {} AND exit_status = 0, xml_doc_in, ''), FALSE, server_state = {} AND EXISTS"
      " (SELECT 1 FROM allot_claim WHERE host_id = r.hostid AND result_id = r.id AND state = {})"
      " FROM result r {} LEFT JOIN app_version v ON v.id = r.app_version_id",
      report, Outcome::client_error, ServerState::in_progress, Claim::State::suspended, index_hint);
}

void add_attempts(Connection& connection, std::vector<JobRecord>& jobs, bool whole_reports) {
  std::map<std::int64_t, JobRecord*> by_position;
  std::map<WorkunitId, JobRecord*> by_id;
  std::vector<std::int64_t> positions;
  std::vector<WorkunitId> ids;
  for (JobRecord& job : jobs) {
    by_position[positions.emplace_back(job.position)] = &job;
    by_id[ids.emplace_back(job.id)] = &job;
  }
  const Sql report = whole_reports
                         ? Sql("stderr_out")
                         : Sql("IF(outcome <> {}, '', IF(LENGTH(stderr_out) <= 5000, stderr_out,"
                               " CONCAT(LEFT(stderr_out, 1500), '\\n', RIGHT(stderr_out, 3500))))",
                               Outcome::client_error);
  connection.each(
      Sql("SELECT position, name, hostid, version_num, sent_time, report_deadline, received_time,"
          " {}, outcome, validate_state, exit_status, elapsed_time, {}, '', TRUE, FALSE"
          " FROM allot_attempt WHERE position IN ({}) ORDER BY position, id",
          ServerState::over, report, positions),
      [&](Row& row) {
        JobRecord& job = *by_position.at(row.get<std::int64_t>());
        job.attempts.push_back(read_attempt(row));
      });
  connection.each(Sql("SELECT workunitid, {} WHERE workunitid IN ({}) ORDER BY workunitid, r.id",
                      attempts_from(Sql("FORCE INDEX (res_wuid)"), report), ids),
                  [&](Row& row) {
                    JobRecord& job = *by_id.at(row.get<WorkunitId>());
                    Attempt attempt = read_attempt(row);
                    if (attempt.state <= ServerState::unsent) ++job.unsent;
                    if (attempt.host != HostId{}) job.attempts.push_back(std::move(attempt));
                  });
}

constexpr std::int64_t last_position = std::numeric_limits<std::int64_t>::max();

Sql has_status(std::optional<JobStatus> only) {
  return only ? Sql("IF(w.id IS NULL, {}, {}) = {}", state_of_purged(), state_of_workunit(), *only)
              : Sql("TRUE");
}

// Those that `allot_job` lists or that have been purged, with positions after `from` and up to
// `to`. It lowers `to` to where they end. The purged ones are read last, so that a job which is
// purged meanwhile is not missed.
std::vector<JobRecord> own_jobs(Connection& connection, int batch, std::optional<JobStatus> only,
                                std::int64_t from, std::int64_t& to) {
  std::vector<JobRecord> jobs = select_records(
      connection, Sql("allot_job j FORCE INDEX (by_position) LEFT JOIN workunit w ON w.id = j.id"),
      Sql("j.batch_id = {} AND {} AND j.position > {} AND j.position <= {} ORDER BY j.position"
          " LIMIT {}",
          batch, has_status(only), from, to, records_per_page));
  if (jobs.size() == records_per_page) to = jobs.back().position;
  std::vector<JobRecord> merged = next_archived_jobs(connection, batch, only, from, to);
  if (!merged.empty()) to = merged.back().position;
  std::erase_if(jobs, [&](const JobRecord& job) { return job.position > to; });
  if (!jobs.empty()) add_attempts(connection, jobs, false);
  std::ranges::move(jobs, std::back_inserter(merged));
  std::ranges::stable_sort(merged, {}, &JobRecord::position);
  merged.erase(std::ranges::unique(merged, {}, &JobRecord::position).begin(), merged.end());
  return merged;
}

}  // namespace

bool JobRecord::is_running() const {
  return status == JobStatus::unfinished && !has_canonical_result &&
         std::ranges::count(attempts, ServerState::in_progress, &Attempt::state) > 0;
}

bool JobRecord::is_suspended() const {
  return is_running() && std::ranges::all_of(attempts, [](const Attempt& attempt) {
           return attempt.state != ServerState::in_progress || attempt.suspended;
         });
}

bool JobRecord::has_backup() const {
  const auto counts = [](const Attempt& attempt) {
    return !attempt.earlier &&
           (attempt.state == ServerState::in_progress ||
            (attempt.outcome == Outcome::success && attempt.validation != Validation::invalid));
  };
  return is_running() && unsent + std::ranges::count_if(attempts, counts) > target_nresults;
}

std::vector<JobRecord> next_jobs(Connection& connection, int batch, std::optional<JobStatus> only,
                                 JobCursor& cursor) {
  while (!cursor.among_foreign) {
    // A page ends with the next purged jobs, so that the search for the others need go no further.
    const auto purged = next_archived_jobs(connection, batch, only, cursor.position, last_position);
    std::int64_t to = purged.empty() ? last_position : purged.back().position;
    std::vector<JobRecord> jobs = own_jobs(connection, batch, only, cursor.position, to);
    if (!jobs.empty()) {
      cursor.position = jobs.back().position;
      return jobs;
    }
    cursor = to == last_position ? JobCursor{.among_foreign = true} : JobCursor{.position = to};
  }
  std::vector<JobRecord> jobs = select_records(
      connection, Sql("workunit w FORCE INDEX (wu_batch) LEFT JOIN allot_job j ON j.id = w.id"),
      Sql("w.batch = {0} AND NOT j.batch_id <=> {0} AND {1} AND w.id > {2} ORDER BY w.id LIMIT {3}",
          batch, has_status(only), cursor.position, records_per_page));
  if (jobs.empty()) return jobs;
  add_attempts(connection, jobs, false);
  cursor.position = jobs.back().position;
  return jobs;
}

void each_job(Connection& connection, int batch, std::optional<JobStatus> only,
              const std::function<bool(std::span<const JobRecord>)>& visit_and_go_on) {
  for (JobCursor cursor;;) {
    const std::vector<JobRecord> jobs = next_jobs(connection, batch, only, cursor);
    if (jobs.empty() || !visit_and_go_on(jobs)) return;
  }
}

std::vector<JobRecord> job_records(Connection& connection, std::span<const WorkunitId> ids) {
  std::vector<JobRecord> jobs = select_records(
      connection, Sql("workunit w LEFT JOIN allot_job j ON j.id = w.id"), Sql("w.id IN ({})", ids));
  add_attempts(connection, jobs, false);
  return jobs;
}

std::vector<JobRecord> some_jobs(Connection& connection, int batch, JobStatus status) {
  std::vector<JobRecord> jobs;
  if (has_job_list(connection, batch)) {
    jobs = select_records(
        connection, Sql("allot_job j FORCE INDEX (by_state) LEFT JOIN workunit w ON w.id = j.id"),
        Sql("j.state = {} AND j.batch_id = {} ORDER BY j.id LIMIT {}", status, batch,
            records_per_page));
    std::erase_if(jobs, [&](const JobRecord& job) { return job.status != status; });
    add_attempts(connection, jobs, false);
    if (status == JobStatus::unfinished || archived_jobs_in(connection, batch, status) == 0)
      return jobs;
    jobs.clear();
  }
  each_job(connection, batch, status, [&](std::span<const JobRecord> more) {
    std::ranges::copy(more.first(std::min(more.size(), records_per_page - jobs.size())),
                      std::back_inserter(jobs));
    return jobs.size() < records_per_page;
  });
  return jobs;
}

Attempt attempt_with_id(Connection& connection, ResultId id) {
  Attempt attempt;
  connection.each(Sql("SELECT {} WHERE r.id = {}", attempts_from({}, Sql("stderr_out")), id),
                  [&](Row& row) { attempt = read_attempt(row); });
  return attempt;
}

std::optional<JobRecord> job_record(Connection& connection, const std::string& name) {
  return job_record(connection, connection.value<WorkunitId>(
                                    Sql("SELECT id FROM workunit WHERE name = {0} UNION ALL"
                                        " SELECT workunitid FROM result WHERE name = {0}",
                                        name)));
}

std::optional<JobRecord> job_record(Connection& connection, WorkunitId id) {
  std::vector<JobRecord> jobs = select_records(
      connection, Sql("workunit w LEFT JOIN allot_job j ON j.id = w.id"), Sql("w.id = {}", id));
  if (jobs.empty()) return std::nullopt;
  add_attempts(connection, jobs, true);
  return std::move(jobs.front());
}

}  // namespace allot::db
