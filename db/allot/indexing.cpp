#include "db/allot/indexing.h"

#include <algorithm>

#include "db/allot/queue.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "db/stock/sendable_row.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

constexpr int results_per_step = 10'000;

void note_demands(Connection& connection, std::span<const SendableResult> jobs) {
  std::map<Bucket, SendableResult> easiest;
  for (const SendableResult& job : jobs) {
    SendableResult& least = easiest.try_emplace(bucket_of(job), job).first->second;
    least = easier_of(least, job);
  }
  Sql rows;
  for (const auto& [bucket, job] : easiest) {
    rows.add(Sql("({}, {}, {}, {}, {}, {})", bucket, job.memory, job.disk, job.bandwidth,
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

void write_entries(Connection& connection, std::span<const SendableResult> jobs) {
  std::vector<Cells> entries;
  std::vector<Cells> inputs;
  for (const SendableResult& job : jobs) {
    entries.push_back(
        {{"result_id", job.result}, {"kind", bucket_of(job)}, {"place", job.place()}});
    for (const FileKey file : job.files)
      inputs.push_back({{"file", file}, {"result_id", job.result}});
  }
  upsert_rows(connection, "allot_input", inputs, 1);
  upsert_rows(connection, "allot_queue", entries, 1);
}

// Just before the oldest unsent result. Older ones, of which there may be millions, need no look.
std::int64_t before_unsent(Connection& connection, ResultId newest) {
  // "+ 0" keeps the server on the index of states, and away from walking the primary key.
  const auto oldest = connection.value<std::int64_t>(
      Sql("SELECT MIN(id + 0) FROM result WHERE server_state = {}", ServerState::unsent));
  return oldest > 0 ? oldest - 1 : number(newest);
}

void delete_results_from(Connection& connection, std::string_view table,
                         const std::vector<ResultId>& results) {
  in_batches(results, [&](auto ids) {
    connection.defer(Sql("DELETE FROM {} WHERE result_id IN ({})", Sql::trusted(table), ids));
  });
}

Stretch stretch_after(Connection& connection, std::int64_t from, ResultId newest) {
  if (number(newest) - from <= results_per_step) return {from, number(newest)};
  const auto end = connection.value<std::int64_t>(
      Sql("SELECT id FROM result WHERE id > {} ORDER BY id LIMIT {}, 1", from, results_per_step));
  return {from, end > 0 ? std::min(number(newest), end) : number(newest)};
}

void sync_stretch(Connection& connection, Stretch stretch, const QueueRules& rules) {
  // The queue is read first: a job that is indexed in between must not look stale.
  std::map<ResultId, std::pair<Bucket, std::int64_t>> filed;
  connection.each(
      Sql("SELECT result_id, kind, place FROM allot_queue WHERE result_id > {} AND result_id <= {}",
          stretch.from, stretch.to),
      [&](Row& row) {
        auto& [bucket, place] = filed[row.get<ResultId>()];
        row.read(bucket, place);
      });

  const std::vector<SendableResult> jobs =
      sendable_jobs(connection, rules, Sql("FORCE INDEX (PRIMARY)"),
                    Sql("r.id > {} AND r.id <= {}", stretch.from, stretch.to));
  note_demands(connection, jobs);  // An edit may have lowered them and left the bucket as it was.
  std::vector<SendableResult> wrong;
  for (const SendableResult& job : jobs) {
    const auto entry = filed.extract(job.result);
    if (!entry || entry.mapped() != std::pair(bucket_of(job), job.place())) wrong.push_back(job);
  }
  write_entries(connection, wrong);

  std::vector<ResultId> stale;
  stale.reserve(filed.size());
  for (const auto& [result, entry] : filed) stale.push_back(result);
  unindex_jobs(connection, stale);
  unindex_inputs(connection, stale);
}

std::int64_t read_cursor(Connection& connection, std::string_view name) {
  return static_cast<std::int64_t>(read_state(connection, name));
}

// The first result of the stretch whose transaction is still open, or 0.
std::int64_t first_uncommitted(Connection& connection, Stretch stretch) {
  const Sql ids("SELECT id FROM result WHERE id > {} AND id <= {} ORDER BY id", stretch.from,
                stretch.to);
  const auto committed = connection.column<std::int64_t>(ids);
  if (std::ssize(committed) >= stretch.to - stretch.from) return 0;

  connection.execute(Sql("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED"));
  const Transaction peek(connection);
  for (const auto id :
       connection.column<std::int64_t>(Sql("{} LIMIT {}", ids, committed.size() + 1))) {
    if (!std::ranges::binary_search(committed, id)) return id;
  }
  return 0;
}

// Files the next stretch from a result that the cursor passed before it was committed. Returns
// where to go on, or 0 on reaching the cursor.
std::int64_t index_late_jobs(Connection& connection, std::int64_t first, std::int64_t cursor,
                             const QueueRules& rules) {
  const Stretch stretch = stretch_after(connection, first - 1, ResultId{cursor});
  const std::int64_t open = first_uncommitted(connection, stretch);
  sync_stretch(connection, stretch, rules);
  if (open > 0) return open;
  return stretch.to < cursor ? stretch.to + 1 : 0;
}

// Small enough for a double to hold. The columns' text covers most of the rules.
// The sharing that a first submitter brings about is left out. It moves only the jobs of batches
// that have an owner, and those are filed again like any edited job.
double signature_of(QueueRules rules, Sharing configured) {
  rules.sharing = configured;
  const std::string text = fmt::format(
      "{} {} {} {:d}{:d}{:d}", job_columns(rules).text(), number(rules.order),
      rules.reliable_priority, rules.user_filter, rules.batch_acceleration, rules.size_classes);
  return static_cast<double>(number(file_key(text)) % 1'000'000'007);
}

}  // namespace

ResultId newest_result(Connection& connection) {
  return connection.value<ResultId>(Sql("SELECT MAX(id) FROM result"));
}

bool index_new_jobs(Connection& connection, ResultId newest, const QueueRules& rules,
                    Sharing configured) {
  if (const double signature = signature_of(rules, configured);
      read_state(connection, "filed_under") != signature) {
    write_state(connection, "filed_up_to", 0);
    write_state(connection, "filed_under", signature);
  }
  std::int64_t cursor = read_cursor(connection, "filed_up_to");
  const std::int64_t late = read_cursor(connection, "filed_but_for");
  if (late > 0 && first_uncommitted(connection, {late - 1, late}) == 0) {
    write_state(connection, "filed_but_for",
                static_cast<double>(index_late_jobs(connection, late, cursor, rules)));
    return false;
  }
  if (cursor == number(newest)) return true;
  // Past the end, either another server has seen newer results or the table was emptied.
  if (cursor > number(newest) && cursor <= number(newest_result(connection))) return true;
  if (cursor == 0 || cursor > number(newest)) cursor = before_unsent(connection, newest);
  const Stretch stretch = stretch_after(connection, cursor, newest);
  if (const std::int64_t open = late > 0 ? 0 : first_uncommitted(connection, stretch); open > 0)
    write_state(connection, "filed_but_for", static_cast<double>(open));
  sync_stretch(connection, stretch, rules);
  write_state(connection, "filed_up_to", static_cast<double>(stretch.to));
  return stretch.to >= number(newest);
}

bool index_missed_jobs(Connection& connection, const QueueRules& rules) {
  const std::vector<SendableResult> missed = sendable_jobs(
      connection, rules, {},
      Sql("NOT EXISTS (SELECT 1 FROM allot_queue WHERE result_id = r.id) LIMIT 1000"));
  index_jobs(connection, missed);
  return !missed.empty();
}

Stretch reconcile_queue(Connection& connection, const QueueRules& rules) {
  const ResultId newest = newest_result(connection);
  std::int64_t cursor = read_cursor(connection, "reconciled_up_to");
  if (cursor == 0) {
    // An emptied bucket starts afresh. One that is refilled meanwhile is noted again in this round.
    const std::vector<Bucket> buckets = queued_buckets(connection, least_demands(connection));
    connection.execute(Sql("DELETE FROM allot_kind WHERE (kind IN ({})) IS NOT TRUE", buckets));
    cursor = before_unsent(connection, newest);
    for (const char* table : {"allot_queue", "allot_input"}) {
      connection.execute(Sql("DELETE FROM {} WHERE result_id <= {} LIMIT {}", Sql::trusted(table),
                             cursor, results_per_step));
    }
  }
  const Stretch stretch = stretch_after(connection, cursor, newest);
  sync_stretch(connection, stretch, rules);
  write_state(connection, "reconciled_up_to",
              stretch.to < number(newest) ? static_cast<double>(stretch.to) : 0);
  return stretch;
}

void index_jobs(Connection& connection, std::span<const SendableResult> jobs) {
  note_demands(connection, jobs);
  write_entries(connection, jobs);
}

void unindex_jobs(Connection& connection, const std::vector<ResultId>& results) {
  delete_results_from(connection, "allot_queue", results);
}

void unindex_inputs(Connection& connection, const std::vector<ResultId>& results) {
  delete_results_from(connection, "allot_input", results);
}

}  // namespace allot::db
