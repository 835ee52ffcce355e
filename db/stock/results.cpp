#include "db/stock/results.h"

#include "base/text.h"
#include "db/allot/indexing.h"
#include "db/core/bulk.h"
#include "db/stock/sendable_row.h"
#include "db/stock/workunits.h"

namespace allot::db {
namespace {

// A detached task is given a time of receipt, though nothing has been received. An old request that
// arrives late looks like a detach, so the task may well be reported after all.
const Sql& unreported() {
  static const Sql condition("(received_time = 0 OR outcome = {})", Outcome::detached);
  return condition;
}

std::vector<Ending> read_endings(Connection& connection, const Sql& source) {
  std::vector<Ending> endings;
  connection.each(
      Sql("SELECT r.id, r.appid, r.app_version_id, r.outcome, r.validate_state, r.exit_status {}",
          source),
      [&](Row& row) {
        Ending& ending = endings.emplace_back();
        row.read(ending.result, ending.app, ending.version, ending.outcome, ending.validation,
                 ending.exit_status);
      });
  return endings;
}

ReportedResult read_reported(Row& row) {
  ReportedResult result;
  UserId recipient{};
  row.read(result.id, result.workunit, result.app, result.version, result.name, result.state,
           result.outcome, result.host, result.host_owner, recipient, result.sent, result.received,
           result.estimate);
  if (result.estimate.value <= 0) result.estimate = SendableResult{}.estimate;
  if (result.host_owner == UserId{}) result.host_owner = recipient;  // Merged away, or deleted.
  return result;
}

// Calls `look_up` with lists of the names. One that the table's character set cannot hold fails
// its whole list, which is then converted to that set.
void by_names(Connection& connection, std::string_view table,
              const std::vector<std::string_view>& names,
              const std::function<void(const Sql&)>& look_up) {
  in_batches(names, [&](std::span<const std::string_view> batch) {
    try {
      look_up(Sql("{}", batch));
      return;
    } catch (const Error& error) {
      if (!error.is_foreign_text()) throw;
    }
    const auto collation = connection.value<std::string>(
        Sql("SELECT COLLATION(MIN(name)) FROM {} WHERE id = 0", Sql::trusted(table)));
    Sql converted;
    for (const std::string_view name : batch) {
      converted.add(Sql("CONVERT(CONVERT({} USING utf8mb4) USING {}) COLLATE {}",
                        valid_utf8(std::string(name)), collation.substr(0, collation.find('_')),
                        collation));
    }
    look_up(converted);
  });
}

// Collects the changes of a whole group, to write them with one statement of each sort.
class Writer {
 public:
  Writer(TimePoint now, Seconds grace_period) : now_(now), grace_period_(grace_period) {}

  void add(const ResultChanges& changes) {
    for (const Receipt& receipt : changes.receipts) receive(receipt, changes);
    for (const Task& task : changes.plan.tasks) send(task, changes);
    for (const Expiry& expiry : changes.plan.expiries) {
      const TimePoint past = later(now_, Seconds{-1});
      expired_.push_back({number(expiry.job.result), {{"report_deadline", past}}});
      look_again(expiry.job.workunit, now_);
    }
  }

  void write(Connection& connection) const {
    update_all_rows(connection, "result", received_, unreported());
    update_all_rows(connection, "result", sent_, Sql("server_state = {}", ServerState::unsent));
    update_all_rows(connection, "result", resent_,
                    Sql("server_state = {}", ServerState::in_progress));
    update_rows(connection, "result", expired_, Sql("server_state = {}", ServerState::in_progress));
    std::vector<ResultId> sent;
    sent.reserve(sent_.size());
    for (const RowChange& change : sent_) sent.push_back(ResultId{change.id});
    unindex_jobs(connection, sent);
    unindex_inputs(connection, with_inputs_);
    write_workunits(connection);
  }

 private:
  void receive(const Receipt& receipt, const ResultChanges& changes) {
    constexpr int compute_error = 3;
    const Report& report = *receipt.report;
    received_.push_back(
        {number(receipt.ending.result),
         {{"server_state", ServerState::over},
          {"outcome", receipt.ending.outcome},
          {"validate_state", receipt.ending.validation},
          {"received_time", now_},
          {"hostid", changes.host},
          {"teamid", changes.user.team_id},
          {"client_state",
           receipt.ending.has_program_failure() ? compute_error : report.client_state},
          {"exit_status", receipt.ending.exit_status},
          {"cpu_time", receipt.cpu_time},
          {"elapsed_time", receipt.elapsed},
          {"app_version_num", report.version_number},
          {"peak_working_set_size", report.peak_memory},
          {"peak_swap_size", report.peak_swap},
          {"peak_disk_usage", report.peak_disk},
          {"stderr_out", receipt.keep_stderr ? report.stderr_text : std::string_view()},
          {"xml_doc_out", report.output_files}}});
    look_again(receipt.workunit, now_);
  }

  void send(const Task& task, const ResultChanges& changes) {
    const Candidate& candidate = changes.plan.candidates[task.candidate];
    const TimePoint deadline = later(task.deadline, grace_period_);
    (task.resent ? resent_ : sent_)
        .push_back({number(task.job.result),
                    {{"server_state", ServerState::in_progress},
                     {"hostid", changes.host},
                     {"userid", changes.user.id},
                     {"sent_time", now_},
                     {"report_deadline", deadline},
                     {"app_version_id", candidate.id},
                     {"flops_estimate", candidate.usage.peak}}});
    look_again(task.job.workunit, deadline);
    if (candidate.app->homogeneous_version) pins_[task.job.workunit] = candidate.id;
    if (task.redundancy_class != 0) classes_[task.job.workunit] = task.redundancy_class;
    if (!task.job.files.empty()) with_inputs_.push_back(task.job.result);
    if (task.copies > 0) {
      replications_[task.job.workunit] = {task.job.workunit, task.copies, task.copies};
      look_again(task.job.workunit, now_);
    }
  }

  void look_again(WorkunitId workunit, TimePoint when) {
    TimePoint& earliest = transitions_.try_emplace(workunit, when).first->second;
    earliest = std::min(earliest, when);
  }

  void write_workunits(Connection& connection) const {
    std::vector<RowChange> rows;
    for (const auto& [workunit, when] : transitions_) {
      // A report sets the time outright: a change is how a transitioner at work notices it.
      const Sql time = when == now_ ? Sql("{}", now_) : Sql("LEAST(transition_time, {})", when);
      rows.push_back({number(workunit), {{"transition_time", time}}});
      // Galera notices two nodes that give a job's copies to one user only if both change its row.
      if (connection.is_clustered()) {
        rows.back().cells.emplace_back(
            "mod_time", Sql("IF(mod_time >= NOW(), mod_time + INTERVAL 1 SECOND, NOW())"));
      }
    }
    update_rows(connection, "workunit", rows);

    set_column(connection, pins_, "app_version_id");
    set_column(connection, classes_, "hr_class");
    std::vector<MoreResults> replicated;
    replicated.reserve(replications_.size());
    for (const auto& [workunit, more] : replications_) replicated.push_back(more);
    raise_target_nresults(connection, replicated, now_);
  }

  template <class Value>
  static void set_column(Connection& connection, const std::map<WorkunitId, Value>& values,
                         std::string_view column) {
    std::vector<RowChange> rows;
    rows.reserve(values.size());
    for (const auto& [workunit, value] : values)
      rows.push_back({number(workunit), {{column, value}}});
    update_rows(connection, "workunit", rows);
  }

  TimePoint now_;
  Seconds grace_period_;
  std::vector<RowChange> received_;
  std::vector<RowChange> sent_;
  std::vector<RowChange> resent_;
  std::vector<RowChange> expired_;
  std::map<WorkunitId, TimePoint> transitions_;
  std::map<WorkunitId, VersionId> pins_;
  std::map<WorkunitId, int> classes_;
  std::map<WorkunitId, MoreResults> replications_;
  std::vector<ResultId> with_inputs_;
};

}  // namespace

std::vector<ReportedResult> lock_results(Connection& connection,
                                         const std::vector<std::string_view>& names) {
  std::vector<ReportedResult> results;
  by_names(connection, "result", names, [&](const Sql& batch) {
    // Subqueries read without locking another request's host or workunit.
    connection.each(Sql("SELECT id, workunitid, appid, app_version_id, name, server_state, outcome,"
                        " hostid, (SELECT h.userid FROM host h WHERE h.id = hostid), userid,"
                        " sent_time, NOT {},"
                        " (SELECT rsc_fpops_est FROM workunit w WHERE w.id = workunitid)"
                        " FROM result WHERE name IN ({}) FOR UPDATE",
                        unreported(), batch),
                    [&](Row& row) { results.push_back(read_reported(row)); });
  });
  return results;
}

std::map<HostId, std::vector<HeldTask>> held_among(Connection& connection,
                                                   const std::vector<ResultId>& results,
                                                   const QueueRules& rules) {
  std::map<HostId, std::vector<HeldTask>> held;
  in_batches(results, [&](auto batch) {
    // "+ 0" keeps the server away from the index of every task in progress.
    connection.each(
        Sql("SELECT r.hostid, {}, r.name, r.app_version_id, r.sent_time, r.report_deadline,"
            " w.error_mask <> 0 OR w.canonical_resultid <> 0, r.flops_estimate"
            " FROM result r STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
            " WHERE r.id IN ({}) AND r.server_state + 0 = {}",
            job_columns(rules), batch, ServerState::in_progress),
        [&](Row& row) {
          HeldTask& task = held[row.get<HostId>()].emplace_back();
          task.job = read_job(row, rules);
          row.read(task.name, task.version, task.sent, task.deadline, task.unneeded, task.peak);
        });
  });
  return held;
}

std::unordered_map<std::string, ListedResult> listed_results(
    Connection& connection, const std::vector<std::string_view>& names) {
  std::unordered_map<std::string, ListedResult> results;
  by_names(connection, "result", names, [&](const Sql& batch) {
    connection.each(
        Sql("SELECT r.name, r.hostid, r.server_state, r.outcome, r.outcome = {} AND r.exit_status "
            "= {}, (w.error_mask & {}) <> 0, "
            "w.assimilate_state = {}"
            " FROM result r STRAIGHT_JOIN workunit w ON w.id = r.workunitid WHERE r.name IN ({})",
            Outcome::not_needed, exit_status::aborted_by_project, failure::cancelled, Stage::done,
            batch),
        [&](Row& row) {
          ListedResult& result = results[row.get<std::string>()];
          row.read(result.host, result.state, result.outcome, result.taken_back, result.cancelled,
                   result.assimilated);
        });
  });
  return results;
}

std::unordered_map<std::string, SendableResult> jobs_named(
    Connection& connection, const std::vector<std::string_view>& names, const QueueRules& rules) {
  std::unordered_map<std::string, SendableResult> jobs;
  by_names(connection, "result", names, [&](const Sql& batch) {
    connection.each(Sql("SELECT r.name, {} FROM result r STRAIGHT_JOIN workunit w ON w.id = "
                        "r.workunitid WHERE r.name IN ({})",
                        job_columns(rules), batch),
                    [&](Row& row) {
                      SendableResult& job = jobs[row.get<std::string>()];
                      job = read_job(row, rules);
                    });
  });
  return jobs;
}

std::set<WorkunitId> workunits_named(Connection& connection,
                                     const std::vector<std::string_view>& names) {
  std::set<WorkunitId> ids;
  by_names(connection, "workunit", names, [&](const Sql& batch) {
    connection.each(Sql("SELECT id FROM workunit WHERE name IN ({})", batch),
                    [&](Row& row) { ids.insert(row.get<WorkunitId>()); });
  });
  return ids;
}

std::vector<SentResult> sent_results(Connection& connection,
                                     const std::vector<WorkunitId>& workunits) {
  std::vector<SentResult> copies;
  in_batches(workunits, [&](auto batch) {
    connection.each(Sql("SELECT workunitid, userid, hostid, {}, {} FROM result c"
                        " WHERE workunitid IN ({}) AND hostid + 0 > 0",
                        fate_column(), ending_column(), batch),
                    [&](Row& row) {
                      Holder& holder =
                          copies.emplace_back(SentResult{row.get<WorkunitId>()}).holder;
                      row.read(holder.user, holder.host, holder.fate, holder.ended);
                    });
  });
  return copies;
}

std::unordered_map<ResultId, JobText> job_texts(Connection& connection,
                                                const std::vector<ResultId>& ids) {
  std::unordered_map<ResultId, JobText> texts;
  in_batches(ids, [&](auto batch) {
    connection.each(Sql("SELECT r.id, r.name, w.name, r.xml_doc_in, w.xml_doc, w.keywords"
                        " FROM result r"
                        " STRAIGHT_JOIN workunit w ON w.id = r.workunitid WHERE r.id IN ({})",
                        batch),
                    [&](Row& row) {
                      JobText& text = texts[row.get<ResultId>()];
                      row.read(text.result_name, text.workunit_name, text.result_xml,
                               text.workunit_xml, text.keywords);
                    });
  });
  return texts;
}

std::vector<Ending> recent_endings(Connection& connection, HostId host) {
  return read_endings(connection,
                      Sql("FROM result r WHERE r.hostid = {} AND r.server_state + 0 = {}"
                          " ORDER BY r.id DESC LIMIT 200",
                          host, ServerState::over));
}

std::vector<Ending> recent_endings_on_single_cards(Connection& connection, AppId app) {
  return read_endings(
      connection,
      Sql("FROM (SELECT id FROM result WHERE appid = {} AND server_state = {}"
          " ORDER BY id DESC LIMIT 2000) latest STRAIGHT_JOIN result r ON r.id = latest.id"
          " STRAIGHT_JOIN host h ON h.id = r.hostid WHERE h.p_ngpus = 1",
          app, ServerState::over));
}

void detach_tasks(Connection& connection, std::span<const HeldTask> tasks, TimePoint now) {
  std::vector<ResultId> results;
  std::vector<WorkunitId> workunits;
  for (const HeldTask& task : tasks) {
    results.push_back(task.job.result);
    workunits.push_back(task.job.workunit);
  }
  if (results.empty()) return;
  connection.execute(
      Sql("UPDATE result SET server_state = {}, outcome = {}, received_time = {}"
          " WHERE id IN ({}) AND server_state + 0 = {}",
          ServerState::over, Outcome::detached, now, results, ServerState::in_progress));
  connection.execute(
      Sql("UPDATE workunit SET transition_time = {} WHERE id IN ({})", now, workunits));
}

void store_results(Connection& connection, std::span<const ResultChanges> changes, TimePoint now,
                   Seconds grace_period) {
  Writer writer(now, grace_period);
  for (const ResultChanges& one : changes) writer.add(one);
  writer.write(connection);
}

}  // namespace allot::db
