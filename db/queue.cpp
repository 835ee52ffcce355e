#include "db/queue.h"

#include "db/bulk.h"
#include "db/job_row.h"
#include "db/schema.h"

namespace allot::db {
namespace {

constexpr int results_per_step = 10'000;
constexpr int catch_up_steps = 10;
constexpr std::size_t spare_jobs = 256;

const Sql& sendable() {
  static const Sql condition(
      "r.server_state = 2 AND w.error_mask = 0 AND w.transitioner_flags = 0");
  return condition;
}

Sql select_by_id(const Sql& condition) {
  return Sql(
      "SELECT {} FROM result r FORCE INDEX (PRIMARY) STRAIGHT_JOIN workunit w"
      " ON w.id = r.workunitid WHERE {} AND {}",
      job_columns(), condition, sendable());
}

Sql select_queued(Kind kind, const Sql& condition, std::size_t count) {
  return Sql(
      "SELECT {}, q.kind FROM allot_queue q FORCE INDEX (sending_order)"
      " STRAIGHT_JOIN result r ON r.id = q.result_id STRAIGHT_JOIN workunit w ON w.id = "
      "r.workunitid"
      " WHERE q.kind = {} AND {} AND {} ORDER BY q.place, q.result_id LIMIT {}",
      job_columns(), kind, sendable(), condition, count);
}

std::vector<Job> read_jobs(Connection& connection, const Sql& query) {
  std::vector<Job> jobs;
  connection.each(query, [&](Row& row) { jobs.push_back(read_job(row)); });
  return jobs;
}

Sql in_range(const char* column, IdRange range) {
  return Sql("({1} = 0 OR {0} >= {1}) AND ({2} = 0 OR {0} <= {2})", Sql::trusted(column),
             range.least, range.most);
}

Sql fitting(const JobSearch& search) {
  Sql fits(
      "w.rsc_memory_bound <= {} AND w.rsc_disk_bound <= {} AND w.rsc_bandwidth_bound <= {}"
      " AND w.rsc_fpops_est / GREATEST(w.delay_bound, 1) < {}",
      search.max_memory, search.max_disk, search.max_bandwidth, search.pace_below);
  Sql ranges;
  for (const JobRange& range : search.ranges) {
    ranges.add(
        Sql("{} AND {}", in_range("w.id", range.workunits), in_range("w.batch", range.batches)),
        " OR ");
  }
  if (!ranges.empty()) fits += Sql(" AND ({})", ranges);

  // "+ 0" keeps the server on the index of workunits, and away from all of a user's results.
  const auto without_copy = [&](const Sql& holder) {
    fits +=
        Sql(" AND (SELECT COUNT(*) FROM result c WHERE c.workunitid = w.id AND {}) = 0", holder);
  };
  if (search.no_copy_with_user != UserId{})
    without_copy(Sql("c.userid + 0 = {}", search.no_copy_with_user));
  if (search.no_copy_on_host != HostId{})
    without_copy(Sql("c.hostid + 0 = {}", search.no_copy_on_host));
  return fits;
}

void note_demands(Connection& connection, std::span<const Job> jobs) {
  std::map<Kind, Job> easiest;
  for (const Job& job : jobs) {
    Job& least = easiest.try_emplace(kind_of(job), job).first->second;
    least = easier_of(least, job);
  }
  Sql rows;
  for (const auto& [kind, job] : easiest) {
    rows.add(Sql("({}, {}, {}, {}, {}, {})", kind, job.memory, job.disk, job.bandwidth,
                 job.estimate, job.delay_bound));
  }
  if (rows.empty()) return;
  connection.execute(
      Sql("INSERT INTO allot_kind VALUES {} ON DUPLICATE KEY UPDATE"
          " memory = LEAST(memory, VALUES(memory)), disk = LEAST(disk, VALUES(disk)),"
          " bandwidth = LEAST(bandwidth, VALUES(bandwidth)), estimate = LEAST(estimate, "
          "VALUES(estimate)),"
          " longest_delay = GREATEST(longest_delay, VALUES(longest_delay))",
          rows));
}

std::int64_t place_of(const Job& job) { return -std::int64_t{job.priority}; }

void write_entries(Connection& connection, std::span<const Job> jobs) {
  std::vector<Cells> rows;
  for (const Job& job : jobs) {
    rows.push_back({{"result_id", job.result}, {"kind", kind_of(job)}, {"place", place_of(job)}});
  }
  upsert_rows(connection, "allot_queue", rows, 1);
}

// Just before the oldest unsent result. Older ones, of which there may be millions, need no look.
std::int64_t before_unsent(Connection& connection, ResultId newest) {
  // "+ 0" keeps the server on the index of states, and away from walking the primary key.
  const auto oldest =
      connection.value<std::int64_t>(Sql("SELECT MIN(id + 0) FROM result WHERE server_state = 2"));
  return oldest > 0 ? oldest - 1 : number(newest);
}

// Makes the queue right for a stretch of results that starts after `from`; returns its end.
std::int64_t sync_stretch(Connection& connection, std::int64_t from, ResultId newest) {
  std::int64_t to = number(newest);
  if (to - from > results_per_step) {
    const auto end = connection.value<std::int64_t>(
        Sql("SELECT id FROM result WHERE id > {} ORDER BY id LIMIT {}, 1", from, results_per_step));
    if (end > 0) to = std::min(to, end);
  }
  // The queue is read first: a job that is filed in between must not look stale.
  std::map<ResultId, std::pair<Kind, std::int64_t>> filed;
  connection.each(
      Sql("SELECT result_id, kind, place FROM allot_queue WHERE result_id > {} AND result_id <= {}",
          from, to),
      [&](Row& row) {
        auto& [kind, place] = filed[row.get<ResultId>()];
        row.read(kind, place);
      });

  const std::vector<Job> jobs =
      read_jobs(connection, select_by_id(Sql("r.id > {} AND r.id <= {}", from, to)));
  note_demands(connection, jobs);  // An edit may have lowered them and left the kind as it was.
  std::vector<Job> wrong;
  for (const Job& job : jobs) {
    const auto entry = filed.extract(job.result);
    if (!entry || entry.mapped() != std::pair(kind_of(job), place_of(job))) wrong.push_back(job);
  }
  write_entries(connection, wrong);

  std::vector<ResultId> stale;
  stale.reserve(filed.size());
  for (const auto& [result, entry] : filed) stale.push_back(result);
  unfile_jobs(connection, stale);
  return to;
}

std::int64_t read_cursor(Connection& connection, std::string_view name) {
  return static_cast<std::int64_t>(read_state(connection, name));
}

}  // namespace

ResultId newest_result(Connection& connection) {
  return connection.value<ResultId>(Sql("SELECT MAX(id) FROM result"));
}

bool file_new_jobs(Connection& connection, ResultId newest) {
  std::int64_t cursor = read_cursor(connection, "filed_up_to");
  if (cursor == number(newest)) return true;
  // Past the end, either another server has seen newer results or the table was emptied.
  if (cursor > number(newest) && cursor <= number(newest_result(connection))) return true;
  if (cursor == 0 || cursor > number(newest)) cursor = before_unsent(connection, newest);
  for (int step = 0; step < catch_up_steps && cursor < number(newest); ++step) {
    cursor = sync_stretch(connection, cursor, newest);
  }
  write_state(connection, "filed_up_to", static_cast<double>(cursor));
  return cursor >= number(newest);
}

bool file_missed_jobs(Connection& connection) {
  const std::vector<Job> missed = read_jobs(
      connection, Sql("SELECT {} FROM result r STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
                      " WHERE {} AND NOT EXISTS (SELECT 1 FROM allot_queue WHERE result_id = r.id)"
                      " LIMIT 1000",
                      job_columns(), sendable()));
  file_jobs(connection, missed);
  return !missed.empty();
}

void reconcile_queue(Connection& connection) {
  const ResultId newest = newest_result(connection);
  std::int64_t cursor = read_cursor(connection, "reconciled_up_to");
  if (cursor == 0) {
    // An emptied kind starts afresh. One that is refilled meanwhile is noted again in this round.
    const std::vector<Kind> kinds = queued_kinds(connection);
    connection.execute(Sql("DELETE FROM allot_kind WHERE (kind IN ({})) IS NOT TRUE", kinds));
    cursor = before_unsent(connection, newest);
    connection.execute(
        Sql("DELETE FROM allot_queue WHERE result_id <= {} LIMIT {}", cursor, results_per_step));
  }
  cursor = sync_stretch(connection, cursor, newest);
  write_state(connection, "reconciled_up_to",
              cursor < number(newest) ? static_cast<double>(cursor) : 0);
}

void file_jobs(Connection& connection, std::span<const Job> jobs) {
  note_demands(connection, jobs);
  write_entries(connection, jobs);
}

void unfile_jobs(Connection& connection, const std::vector<ResultId>& results) {
  in_batches(results, [&](auto ids) {
    connection.execute(Sql("DELETE FROM allot_queue WHERE result_id IN ({})", ids));
  });
}

std::vector<Kind> queued_kinds(Connection& connection) {
  return connection.column<Kind>(Sql("SELECT kind FROM allot_queue GROUP BY kind"));
}

std::map<Kind, Job> least_demands(Connection& connection) {
  std::map<Kind, Job> least;
  connection.each(
      Sql("SELECT kind, memory, disk, bandwidth, estimate, longest_delay FROM allot_kind"),
      [&](Row& row) {
        Job& job = least[row.get<Kind>()];
        row.read(job.memory, job.disk, job.bandwidth, job.estimate, job.delay_bound);
      });
  return least;
}

std::map<Kind, std::vector<Job>> read_heads(Connection& connection, const std::vector<Kind>& kinds,
                                            std::size_t depth) {
  std::map<Kind, std::vector<Job>> heads;
  in_batches(kinds, [&](auto batch) {
    Sql query;
    for (const Kind kind : batch) {
      query.add(Sql("({})", select_queued(kind, Sql("TRUE"), depth)), " UNION ALL ");
    }
    connection.each(query, [&](Row& row) {
      const Job job = read_job(row);
      heads[row.get<Kind>()].push_back(job);
    });
  });
  return heads;
}

std::vector<Job> lock_jobs(Connection& connection, const std::vector<ResultId>& ids) {
  std::vector<Job> jobs;
  in_batches(ids, [&](auto batch) {
    connection.each(select_by_id(Sql("r.id IN ({})", batch)) += Sql(" FOR UPDATE SKIP LOCKED"),
                    [&](Row& row) { jobs.push_back(read_job(row)); });
  });
  return jobs;
}

// The search itself takes no locks: it may pass over many jobs that other servers could send.
Found lock_jobs(Connection& connection, const JobSearch& search, std::vector<ResultId> except) {
  const auto find = [&](std::size_t count) {
    std::vector<ResultId> ids;
    const Sql fresh = except.empty() ? Sql("TRUE") : Sql("q.result_id NOT IN ({})", except);
    const Sql query = select_queued(search.kind, Sql("{} AND {}", fitting(search), fresh), count);
    for (const Job& job : read_jobs(connection, query)) ids.push_back(job.result);
    except.insert(except.end(), ids.begin(), ids.end());
    return ids;
  };
  const std::vector<ResultId> best = find(search.count);
  Found found{lock_jobs(connection, best), best.size() < search.count};
  const std::size_t lost = best.size() - found.jobs.size();
  if (lost == 0 || found.exhausted) return found;

  // Rivals want the same jobs, and would want the next ones too. Of many, take the first free.
  const std::vector<ResultId> spares = find(lost + spare_jobs);
  const std::vector<Job> more =
      read_jobs(connection, select_by_id(Sql("r.id IN ({})", spares)) +=
                            Sql(" LIMIT {} FOR UPDATE SKIP LOCKED", lost));
  found.jobs.insert(found.jobs.end(), more.begin(), more.end());
  found.exhausted = more.size() < lost && spares.size() < lost + spare_jobs;
  return found;
}

}  // namespace allot::db
