#include "db/batches.h"

#include <map>

#include "db/life_cycle.h"

namespace allot::db {
namespace {

enum class BatchState : std::uint8_t { forming = 0, in_progress = 1, aborted = 3 };

Cells workunit_row(const NewJob& job, TimePoint now) {
  const life::Work& work = job.work;
  return {{"create_time", now},
          {"appid", work.app},
          {"name", work.name},
          {"xml_doc", Blob{work.xml}},
          {"batch", work.batch},
          {"rsc_fpops_est", work.estimate},
          {"rsc_fpops_bound", work.bound},
          {"rsc_memory_bound", job.figures.memory},
          {"rsc_disk_bound", job.figures.disk},
          {"rsc_bandwidth_bound", job.figures.bandwidth},
          {"delay_bound", work.delay_bound},
          {"priority", work.priority},
          {"size_class", work.size_class},
          {"app_version_num", job.figures.pinned_number},
          {"canonical_credit", work.credit},
          {"transition_time", work.next_look},
          {"min_quorum", work.quorum},
          {"target_nresults", work.wanted},
          {"max_error_results", work.max_errors},
          {"max_success_results", work.max_successes},
          {"max_total_results", work.max_copies},
          {"result_template_file", work.output_template}};
}

void insert_some_jobs(Connection& connection, std::span<const NewJob> jobs, TimePoint now) {
  std::vector<Cells> rows;
  std::vector<std::string_view> names;
  for (const NewJob& job : jobs) {
    rows.push_back(workunit_row(job, now));
    names.push_back(job.work.name);
  }
  insert_rows(connection, "workunit", rows);

  std::map<std::string, WorkunitId> ids;
  connection.each(Sql("SELECT name, id FROM workunit FORCE INDEX (name) WHERE name IN ({})", names),
                  [&](Row& row) {
                    WorkunitId& id = ids[row.get<std::string>()];
                    row.read(id);
                  });
  rows.clear();
  for (const NewJob& job : jobs) {
    life::Work work = job.work;
    work.id = ids.at(work.name);
    for (const life::Copy& copy : work.copies) rows.push_back(unsent_result(work, copy, now));
  }
  insert_rows(connection, "result", rows);
}

std::vector<Batch> select_batches(Connection& connection, const Sql& condition, std::size_t most) {
  std::vector<Batch> batches;
  connection.each(Sql("SELECT id, name, state <> {} FROM batch WHERE {} ORDER BY id DESC LIMIT {}",
                      BatchState::forming, condition, most),
                  [&](Row& row) {
                    Batch& batch = batches.emplace_back();
                    row.read(batch.id, batch.name, batch.announced);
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

std::optional<Batch> find_batch(Connection& connection, const std::string& name) {
  return newest_batch_where(connection, Sql("name = {}", name));
}

std::optional<Batch> find_unannounced_batch(Connection& connection,
                                            const std::string& description) {
  return newest_batch_where(
      connection, Sql("state = {} AND description = {}", BatchState::forming, description));
}

std::string batch_name(Connection& connection, int batch) {
  return connection.value<std::string>(Sql("SELECT name FROM batch WHERE id = {}", batch));
}

std::vector<Batch> newest_batches(Connection& connection, std::size_t most) {
  return select_batches(connection, Sql("TRUE"), most);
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

void announce_batch(Connection& connection, int batch) {
  connection.execute(
      Sql("UPDATE batch SET state = {} WHERE id = {}", BatchState::in_progress, batch));
}

BatchProgress batch_progress(Connection& connection, int batch) {
  BatchProgress progress;
  connection.each(Sql("SELECT COUNT(*), SUM(canonical_resultid > 0 AND assimilate_state = 2),"
                      " SUM(canonical_resultid = 0 AND error_mask > 0 AND NOT error_mask & {0}),"
                      " SUM(canonical_resultid = 0 AND error_mask & {0})"
                      " FROM workunit WHERE batch = {1}",
                      life::failure::cancelled, batch),
                  [&](Row& row) {
                    row.read(progress.jobs, progress.done, progress.failed, progress.cancelled);
                  });
  return progress;
}

std::vector<WorkunitId> failed_jobs(Connection& connection, int batch) {
  return connection.column<WorkunitId>(
      Sql("SELECT id FROM workunit WHERE batch = {} AND canonical_resultid = 0 AND error_mask > 0"
          " AND NOT error_mask & {} ORDER BY id",
          batch, life::failure::cancelled));
}

std::size_t cancel_jobs(Connection& connection, std::span<const WorkunitId> jobs, TimePoint now) {
  Transaction transaction(connection);
  connection.execute(
      Sql("UPDATE result FORCE INDEX (res_wuid) SET server_state = {}, outcome = {}"
          " WHERE workunitid IN ({}) AND server_state <= {}",
          ServerState::over, life::not_needed, jobs, ServerState::unsent));
  const std::size_t count =
      connection.execute(Sql("UPDATE workunit SET error_mask = {}, transition_time = {}"
                             " WHERE id IN ({}) AND canonical_resultid = 0 AND error_mask = 0",
                             life::failure::cancelled, now, jobs));
  transaction.commit();
  return count;
}

std::size_t cancel_batch(Connection& connection, int batch, TimePoint now) {
  std::size_t count = 0;
  in_batches(connection.column<WorkunitId>(Sql("SELECT id FROM workunit WHERE batch = {}", batch)),
             [&](auto some) { count += cancel_jobs(connection, some, now); });
  if (count > 0) {
    connection.execute(
        Sql("UPDATE batch SET state = {} WHERE id = {}", BatchState::aborted, batch));
  }
  return count;
}

}  // namespace allot::db
