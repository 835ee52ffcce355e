#include "db/allot/queue.h"

#include <cmath>
#include <optional>
#include <utility>

#include "db/allot/frontier.h"
#include "db/core/bulk.h"
#include "db/stock/sendable_row.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

constexpr std::size_t spare_jobs = 256;

const Sql& sendable() {
  static const Sql condition(
      "r.server_state = {} AND w.error_mask = 0 AND w.transitioner_flags = {}", ServerState::unsent,
      Targeting::none);
  return condition;
}

Sql select_queued(Bucket bucket, const Sql& condition, std::size_t count, const QueueRules& rules) {
  return Sql(
      "SELECT {} FROM allot_queue q FORCE INDEX (sending_order)"
      " STRAIGHT_JOIN result r ON r.id = q.result_id"
      " STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
      " WHERE q.kind = {} AND {} AND {} ORDER BY q.place, q.result_id LIMIT {}",
      job_columns(rules), bucket, sendable(), condition, count);
}

std::vector<SendableResult> read_jobs(Connection& connection, const Sql& query,
                                      const QueueRules& rules) {
  std::vector<SendableResult> jobs;
  connection.each(query, [&](Row& row) { jobs.push_back(read_job(row, rules)); });
  return jobs;
}

std::vector<SendableResult> lock_first(Connection& connection, std::span<const ResultId> ids,
                                       std::size_t count, const QueueRules& rules) {
  return sendable_jobs(connection, rules, Sql("FORCE INDEX (PRIMARY)"),
                       Sql("r.id IN ({}) LIMIT {} FOR UPDATE SKIP LOCKED", ids, count));
}

// Nothing means the very head.
std::optional<std::int64_t> start_of(Connection& connection, const Head& head) {
  if (head.offset == 0) return std::nullopt;
  const Sql places(
      "SELECT place FROM allot_queue FORCE INDEX (sending_order) WHERE kind = {} ORDER BY place",
      head.bucket);
  auto ends = connection.column<std::int64_t>(
      Sql("({0} LIMIT 1) UNION ALL ({0} LIMIT {1}, 1)", places, head.offset));
  const auto priority = [](std::int64_t place) {
    return std::floor(static_cast<double>(place) / places_per_priority);
  };
  if (ends.size() < 2 || priority(ends[0]) != priority(ends[1])) return std::nullopt;
  return std::max(ends[0], ends[1]);
}

Sql buckets_after(Bucket bucket) { return Sql("kind > {}", bucket); }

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
  if (!search.passed_batches.empty())
    fits += Sql(" AND w.batch NOT IN ({})", search.passed_batches);
  if (search.redundancy_class != 0)
    fits += Sql(" AND w.hr_class IN (0, {})", search.redundancy_class);
  if (search.taker) fits += Sql(" AND {}", is_open_to(*search.taker));
  return fits;
}

}  // namespace

std::vector<SendableResult> sendable_jobs(Connection& connection, const QueueRules& rules,
                                          const Sql& index_hint, const Sql& condition) {
  return read_jobs(connection,
                   Sql("SELECT {} FROM result r {} STRAIGHT_JOIN workunit w ON w.id = r.workunitid "
                       "WHERE {} AND {}",
                       job_columns(rules), index_hint, sendable(), condition),
                   rules);
}

std::vector<SendableResult> unsent_results(Connection& connection,
                                           const std::vector<WorkunitId>& workunits,
                                           const QueueRules& rules) {
  std::vector<SendableResult> jobs;
  in_batches(workunits, [&](auto batch) {
    // "+ 0" keeps the server on the index of workunits, and away from every unsent result.
    std::ranges::move(
        read_jobs(connection,
                  Sql("SELECT {} FROM result r STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
                      " WHERE r.workunitid IN ({}) AND r.server_state + 0 = {}"
                      " AND w.error_mask = 0 AND w.transitioner_flags = {}",
                      job_columns(rules), batch, ServerState::unsent, Targeting::none),
                  rules),
        std::back_inserter(jobs));
  });
  return jobs;
}

// GROUP BY would read the whole index whenever the server's statistics are stale. This asks for the
// bucket that follows each known one, until no new one turns up.
std::vector<Bucket> queued_buckets(Connection& connection,
                                   const std::map<Bucket, SendableResult>& known) {
  std::set<Bucket> queued;
  std::set<Bucket> followed;
  std::vector<Sql> starts{Sql("TRUE")};
  const auto follow = [&](Bucket bucket) {
    if (followed.insert(bucket).second) starts.push_back(buckets_after(bucket));
  };
  for (const auto& [bucket, least] : known) follow(bucket);
  while (!starts.empty()) {
    in_batches(std::exchange(starts, {}), [&](auto batch) {
      Sql query;
      for (const Sql& start : batch)
        query.add(Sql("(SELECT kind FROM allot_queue FORCE INDEX (sending_order) WHERE {}"
                      " ORDER BY kind LIMIT 1)",
                      start),
                  " UNION ALL ");
      for (const Bucket bucket : connection.column<Bucket>(query)) {
        queued.insert(bucket);
        follow(bucket);
      }
    });
  }
  return {queued.begin(), queued.end()};
}

std::map<Bucket, SendableResult> least_demands(Connection& connection) {
  std::map<Bucket, SendableResult> least;
  connection.each(
      Sql("SELECT kind, memory, disk, bandwidth, estimate, longest_delay FROM allot_kind"),
      [&](Row& row) {
        SendableResult& job = least[row.get<Bucket>()];
        row.read(job.memory, job.disk, job.bandwidth, job.estimate, job.delay_bound);
      });
  return least;
}

Heads read_heads(Connection& connection, const std::vector<Head>& heads, const QueueRules& rules) {
  Heads found;
  const Sql columns = job_columns(rules);
  in_batches(heads, [&](auto batch) {
    Sql query;
    for (const Head& head : batch) {
      const std::optional<std::int64_t> start = start_of(connection, head);
      if (start) found[head.bucket].more = true;
      query.add(
          Sql("(SELECT q.kind, q.result_id, {}, {} FROM allot_queue q FORCE INDEX (sending_order)"
              " LEFT JOIN result r ON r.id = q.result_id LEFT JOIN workunit w ON w.id = "
              "r.workunitid"
              " WHERE q.kind = {} AND {} ORDER BY q.place, q.result_id LIMIT {})",
              sendable(), columns, head.bucket, start ? Sql("q.place >= {}", *start) : Sql("TRUE"),
              head.depth),
          " UNION ALL ");
    }
    connection.each(query, [&](Row& row) {
      HeadJobs& head = found[row.get<Bucket>()];
      const auto result = row.get<ResultId>();
      if (row.get<bool>()) {
        head.jobs.push_back(read_job(row, rules));
      } else {
        head.gone.push_back(result);
      }
    });
  });
  for (const Head& head : heads) {
    HeadJobs& read = found[head.bucket];
    read.more = read.more || read.jobs.size() + read.gone.size() == head.depth;
  }
  return found;
}

std::set<FileKey> files_with_work(Connection& connection, const std::vector<FileKey>& files) {
  std::set<FileKey> found;
  in_batches(files, [&](auto batch) {
    Sql query;
    for (const FileKey file : batch)
      query.add(Sql("(SELECT file FROM allot_input WHERE file = {} LIMIT 1)", file), " UNION ALL ");
    connection.each(query, [&](Row& row) { found.insert(row.get<FileKey>()); });
  });
  return found;
}

std::vector<SendableResult> jobs_using(Connection& connection, FileKey file,
                                       const JobSearch& search, const QueueRules& rules) {
  return read_jobs(connection,
                   Sql("SELECT {} FROM allot_input i FORCE INDEX (PRIMARY) STRAIGHT_JOIN result r "
                       "ON r.id = i.result_id"
                       " STRAIGHT_JOIN workunit w ON w.id = r.workunitid WHERE i.file = {} AND {} "
                       "AND {} ORDER BY i.result_id LIMIT {}",
                       job_columns(rules), file, sendable(), fitting(search), search.count),
                   rules);
}

std::vector<SendableResult> lock_jobs(Connection& connection, const std::vector<ResultId>& ids,
                                      const QueueRules& rules) {
  std::vector<SendableResult> jobs;
  in_batches(ids, [&](auto batch) {
    std::ranges::move(lock_first(connection, batch, batch.size(), rules), std::back_inserter(jobs));
  });
  return jobs;
}

// The search itself takes no locks: it may pass over many jobs that other servers could send.
Found lock_jobs(Connection& connection, const JobSearch& search, std::vector<ResultId> except,
                const QueueRules& rules) {
  const Sql stretch =
      search.taker ? beyond_frontier(connection, search.bucket, *search.taker) : Sql("TRUE");
  const auto find = [&](std::size_t count) {
    std::vector<ResultId> ids;
    const Sql fresh = except.empty() ? Sql("TRUE") : Sql("q.result_id NOT IN ({})", except);
    const Sql query = select_queued(
        search.bucket, Sql("{} AND {} AND {}", stretch, fitting(search), fresh), count, rules);
    for (const SendableResult& job : read_jobs(connection, query, rules)) ids.push_back(job.result);
    except.insert(except.end(), ids.begin(), ids.end());
    return ids;
  };
  const std::vector<ResultId> best = find(search.count);
  Found found{lock_jobs(connection, best, rules), best.size() < search.count};
  const std::size_t lost = best.size() - found.jobs.size();
  if (lost == 0 || found.exhausted) return found;

  // Rivals want the same jobs, and would want the next ones too. Of many, take the first free.
  const std::vector<ResultId> spares = find(lost + spare_jobs);
  const std::vector<SendableResult> more = lock_first(connection, spares, lost, rules);
  found.jobs.insert(found.jobs.end(), more.begin(), more.end());
  found.exhausted = more.size() < lost && spares.size() < lost + spare_jobs;
  return found;
}

}  // namespace allot::db
