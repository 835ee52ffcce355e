#include "db/batches/batches.h"

#include <algorithm>
#include <limits>
#include <map>

#include "base/text.h"
#include "db/batches/removal.h"
#include "db/stock/life_cycle.h"
#include "db/stock/workunits.h"

namespace allot::db {
namespace {

Cells workunit_row(const NewJob& job, TimePoint now) {
  const Workunit& workunit = job.workunit;
  return {{"create_time", now},
          {"appid", workunit.app},
          {"name", workunit.name},
          {"xml_doc", workunit.xml},
          {"batch", workunit.batch},
          {"rsc_fpops_est", workunit.estimate},
          {"rsc_fpops_bound", workunit.bound},
          {"rsc_memory_bound", job.figures.memory},
          {"rsc_disk_bound", job.figures.disk},
          {"rsc_bandwidth_bound", job.figures.bandwidth},
          {"delay_bound", workunit.delay_bound},
          {"priority", workunit.priority},
          {"size_class", workunit.size_class},
          {"app_version_num", job.figures.pinned_number},
          {"canonical_credit", workunit.credit},
          {"transition_time", workunit.transition_time},
          {"min_quorum", workunit.quorum},
          {"target_nresults", workunit.target_nresults},
          {"max_error_results", workunit.max_errors},
          {"max_success_results", workunit.max_successes},
          {"max_total_results", workunit.max_total_results},
          {"keywords", job.keywords},
          {"opaque", job.opaque},
          {"result_template_file", workunit.output_template}};
}

Cells job_entry(const Workunit& workunit, std::int64_t position) {
  return {{"id", workunit.id},
          {"position", position},
          {"cpus", workunit.rules.cpus},
          {"batch_id", workunit.batch},
          {"name", workunit.name},
          {"by_trust", workunit.rules.by_trust},
          {"trusted_only", workunit.rules.trusted_only},
          {"needs_wrapper", workunit.rules.needs_wrapper},
          {"quorum", workunit.quorum},
          {"copies", workunit.target_nresults},
          {"state", JobStatus::unfinished}};
}

void insert_some_jobs(Connection& connection, std::span<const NewJob> jobs, TimePoint now) {
  std::vector<Cells> rows;
  std::vector<std::string_view> names;
  for (const NewJob& job : jobs) {
    rows.push_back(workunit_row(job, now));
    names.push_back(job.workunit.name);
  }
  insert_rows(connection, "workunit", rows);

  std::map<std::string, WorkunitId> ids;
  connection.each(Sql("SELECT name, id FROM workunit FORCE INDEX (name) WHERE name IN ({})", names),
                  [&](Row& row) {
                    WorkunitId& id = ids[row.get<std::string>()];
                    row.read(id);
                  });
  rows.clear();
  std::vector<Cells> entries;
  std::vector<Cells> sources;
  for (const NewJob& job : jobs) {
    Workunit workunit = job.workunit;
    workunit.id = ids.at(workunit.name);
    const std::int64_t position = job.position != 0 ? job.position : number(workunit.id);
    if (workunit.batch != 0 || workunit.rules != JobRules{})
      entries.push_back(job_entry(workunit, position));
    if (workunit.batch != 0 && !(job.input.empty() && job.row.empty()))
      sources.push_back({{"position", position}, {"input", job.input}, {"cells", job.row}});
    for (const Result& result : workunit.results)
      rows.push_back(unsent_result(workunit, result, now));
  }
  upsert_rows(connection, "allot_job", entries, 1);
  upsert_rows(connection, "allot_job_source", sources, 1);
  insert_rows(connection, "result", rows);
}

std::vector<Batch> select_batches(Connection& connection, const Sql& condition, std::size_t most) {
  std::vector<Batch> batches;
  connection.each(
      Sql("SELECT id, name, state <> {}, user_id FROM batch WHERE {} ORDER BY id DESC LIMIT {}",
          BatchState::forming, condition, most),
      [&](Row& row) {
        Batch& batch = batches.emplace_back();
        row.read(batch.id, batch.name, batch.announced, batch.owner);
      });
  return batches;
}

std::optional<Batch> newest_batch_where(Connection& connection, const Sql& condition) {
  const std::vector<Batch> batches = select_batches(connection, condition, 1);
  return batches.empty() ? std::nullopt : std::optional(batches.front());
}

}  // namespace

void insert_jobs(Connection& connection, const std::vector<NewJob>& jobs, TimePoint now) {
  in_batches(jobs, [&](auto some) { insert_some_jobs(connection, some, now); });
}

std::vector<WorkunitId> jobs_named(Connection& connection, std::span<const std::string> names) {
  return connection.column<WorkunitId>(
      Sql("SELECT id FROM workunit FORCE INDEX (name) WHERE name IN ({})", names));
}

std::map<std::string, NewJob> submitted_jobs(Connection& connection,
                                             std::span<const std::string> names) {
  std::map<std::string, NewJob> jobs;
  const std::vector<WorkunitId> ids = jobs_named(connection, names);
  if (ids.empty()) return jobs;
  for (const Workunit& workunit : read_workunits(connection, ids))
    jobs[lower(workunit.name)].workunit = workunit;
  connection.each(Sql("SELECT w.name, w.rsc_memory_bound, w.rsc_disk_bound, w.rsc_bandwidth_bound,"
                      " IFNULL(j.quorum, w.min_quorum), IFNULL(j.copies, w.target_nresults),"
                      " IFNULL(j.position, w.id), w.keywords, w.opaque"
                      " FROM workunit w LEFT JOIN allot_job j ON j.id = w.id WHERE w.id IN ({})",
                      ids),
                  [&](Row& row) {
                    NewJob& job = jobs[lower(row.get<std::string>())];
                    row.read(job.figures.memory, job.figures.disk, job.figures.bandwidth,
                             job.workunit.quorum, job.workunit.target_nresults, job.position,
                             job.keywords, job.opaque);
                  });
  return jobs;
}

std::optional<Batch> batch_with_id(Connection& connection, int id) {
  return newest_batch_where(connection, Sql("id = {}", id));
}

std::optional<Batch> find_batch(Connection& connection, const std::string& name) {
  return newest_batch_where(connection, Sql("name = {}", name));
}

std::optional<Batch> find_described_batch(Connection& connection, const std::string& description,
                                          bool announced_too) {
  return newest_batch_where(connection, Sql("(state = {} OR {}) AND description = {}",
                                            BatchState::forming, announced_too, description));
}

std::optional<Batch> batch_titled(Connection& connection, const std::string& title) {
  if (title.empty()) return std::nullopt;
  if (auto batch = find_batch(connection, title)) return batch;
  const std::vector<int> numbers = dotted_numbers(title);
  const int id = numbers.empty() ? 0 : numbers.front();
  if (id <= 0 || std::to_string(id) != title) return std::nullopt;
  if (auto batch = batch_with_id(connection, id)) return batch;
  return connection.value<bool>(Sql("(SELECT 1 FROM workunit WHERE batch = {0} LIMIT 1) UNION ALL"
                                    " (SELECT 1 FROM allot_archive WHERE batch_id = {0} LIMIT 1)",
                                    id))
             ? std::optional(Batch{id, "", true})
             : std::nullopt;
}

std::string batch_name(Connection& connection, int batch) {
  return connection.value<std::string>(Sql("SELECT name FROM batch WHERE id = {}", batch));
}

std::vector<Batch> newest_batches(Connection& connection, std::size_t most) {
  std::vector<Batch> batches =
      select_batches(connection, Sql("state <> {}", BatchState::retired), most);
  for (int id = std::numeric_limits<int>::max(); batches.size() < 2 * most;) {
    id = connection.value<int>(Sql("SELECT MAX(batch) FROM workunit WHERE batch < {}", id));
    if (id <= 0) break;
    if (std::ranges::count(batches, id, &Batch::id) == 0)
      batches.push_back(batch_with_id(connection, id).value_or(Batch{id, "", true}));
  }
  std::ranges::sort(batches, std::greater{}, &Batch::id);
  batches.resize(std::min(batches.size(), most));
  return batches;
}

std::vector<Batch> newest_batches_of(Connection& connection, UserId owner,
                                     const std::string& prefix, int before, std::size_t most) {
  return select_batches(connection,
                        Sql("user_id = {} AND id < {} AND LEFT(name, {}) = {} AND state <> {}",
                            owner, before, prefix.size(), prefix, BatchState::retired),
                        most);
}

std::optional<Batch> batch_holding(Connection& connection, WorkunitId job) {
  return newest_batch_where(connection,
                            Sql("id = (SELECT batch FROM workunit WHERE id = {})", job));
}

std::vector<AppId> apps_of(Connection& connection, const std::vector<Batch>& batches,
                           const std::vector<WorkunitId>& jobs) {
  std::vector<int> ids;
  std::ranges::transform(batches, std::back_inserter(ids), &Batch::id);
  return connection.column<AppId>(
      Sql("SELECT appid FROM workunit WHERE batch IN ({}) UNION"
          " SELECT appid FROM workunit WHERE id IN ({})",
          ids, jobs));
}

Batch insert_batch(Connection& connection, const std::string& name, AppId app,
                   const std::string& description, TimePoint now) {
  const std::int64_t id = insert_row(connection, "batch",
                                     {{"create_time", now},
                                      {"name", name},
                                      {"app_id", app},
                                      {"description", description},
                                      {"state", BatchState::forming}});
  return {static_cast<int>(id), name};
}

void count_into_batch(Connection& connection, int batch, std::size_t jobs) {
  connection.execute(Sql("UPDATE batch SET njobs = njobs + {} WHERE id = {}", jobs, batch));
}

void rename_batch(Connection& connection, int batch, const std::string& name) {
  connection.execute(Sql("UPDATE batch SET name = {} WHERE id = {}", name, batch));
}

std::size_t forget_purged_jobs(Connection& connection, int batch,
                               std::span<const std::string> names) {
  const auto jobs = connection.column<WorkunitId>(
      Sql("SELECT id FROM allot_job WHERE batch_id = {} AND name IN ({})", batch, names));
  if (!jobs.empty()) forget_jobs(connection, jobs);
  return jobs.size();
}

void announce_batch(Connection& connection, int batch, bool has_grown) {
  connection.execute(
      Sql("UPDATE batch SET state = {}, completion_time = 0 WHERE id = {} AND ({} OR state = {})",
          BatchState::in_progress, batch, has_grown, BatchState::forming));
}

void note_committed_files(Connection& connection, const std::string& token) {
  connection.execute(Sql("INSERT INTO allot_state VALUES ({}, 1)", "staged:" + token));
}

bool has_committed_files(Connection& connection, const std::string& token) {
  return connection.value<bool>(
      Sql("SELECT value FROM allot_state WHERE name = {} FOR UPDATE", "staged:" + token));
}

void forget_committed_files(Connection& connection, const std::string& token) {
  connection.execute(Sql("DELETE FROM allot_state WHERE name = {}", "staged:" + token));
}

bool is_trusted_only(Connection& connection, int batch) {
  return connection.value<bool>(
      Sql("(SELECT trusted_only FROM allot_job WHERE batch_id = {0} LIMIT 1) UNION ALL"
          " (SELECT trusted_only FROM allot_archive WHERE batch_id = {0} LIMIT 1) ORDER BY 1 DESC",
          batch));
}

std::size_t cancel_and_commit(Connection& connection, const std::vector<WorkunitId>& jobs,
                              TimePoint now) {
  std::size_t count = 0;
  std::set<int> batches;
  in_batches(jobs, [&](auto some) {
    Transaction transaction(connection);
    count += end_jobs(connection, some, failure::cancelled, now);
    batches.merge(record_outcomes(connection, some));
    transaction.commit();
  });
  for (const int batch : batches) complete_if_ended(connection, batch, now);
  return count;
}

std::size_t cancel_batch(Connection& connection, int batch, TimePoint now) {
  const std::size_t count = cancel_and_commit(connection, jobs_of_batch(connection, batch), now);
  if (count > 0) {
    connection.execute(
        Sql("UPDATE batch SET state = {} WHERE id = {}", BatchState::aborted, batch));
  }
  return count;
}

}  // namespace allot::db
