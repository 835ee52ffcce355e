#include "chaos/checker.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "api/files.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "chaos/rules.h"
#include "chaos/uploader.h"
#include "project/files/storage.h"
#include "project/results/answers.h"

namespace allot::chaos {
namespace {

using db::Sql;

struct StoredResult {
  std::string computer;
  bool over = false;
  double received = 0;
  double deadline = 0;
  std::string messages;
};

using StoredResults = std::unordered_map<std::string, StoredResult>;

StoredResults read_results(db::Connection& connection) {
  StoredResults results;
  connection.each(Sql("SELECT r.name, h.domain_name, r.server_state = 5, r.received_time,"
                      " r.report_deadline, LEFT(r.stderr_out, 80)"
                      " FROM result r LEFT JOIN host h ON h.id = r.hostid"),
                  [&](db::Row& row) {
                    StoredResult& result = results[row.get<std::string>()];
                    row.read(result.computer, result.over, result.received, result.deadline,
                             result.messages);
                  });
  return results;
}

void check_reports(const History& history, StoredResults& results, Violations& violations) {
  for (const Acknowledgement& promise : history.acknowledgements) {
    const StoredResult& result = results[promise.task];
    if (result.over && result.received > 0 && contains(result.messages, promise.token)) continue;
    violations["acknowledged and not stored"].insert(promise.task + " from " + promise.computer);
  }
}

void check_deliveries(const History& history, StoredResults& results, Violations& violations) {
  std::unordered_map<std::string_view, std::string_view> computers;
  for (const Delivery& sent : history.deliveries) {
    if (const auto first = computers.emplace(sent.task, sent.computer).first->second;
        first != sent.computer) {
      violations["sent to two hosts"].insert(
          fmt::format("{} to {} and {}", sent.task, first, sent.computer));
    } else if (results[sent.task].computer != sent.computer) {
      violations["sent and not recorded"].insert(sent.task + " to " + sent.computer);
    }
  }
}

// A task counts from when its host saw it until the earliest that the project can have given it up.
void check_hoards(const History& history, StoredResults& results, Violations& violations) {
  std::map<int, std::multimap<double, const Delivery*>> by_account;
  for (const Delivery& sent : history.deliveries) {
    if (sent.hoarded) by_account[sent.account].emplace(sent.time, &sent);
  }
  for (const auto& [account, deliveries] : by_account) {
    std::map<std::string_view, double> held_until;
    for (const auto& [time, sent] : deliveries) {
      const StoredResult& result = results[sent->task];
      held_until[sent->task] = std::min(
          {sent->deadline, result.deadline, result.received > 0 ? result.received : HUGE_VAL});
      std::erase_if(held_until, [now = time](const auto& task) { return task.second <= now; });
      if (std::ssize(held_until) <= most_for_new_account) continue;
      violations["a limit passed"].insert(fmt::format("new account {} held {} tasks with {}",
                                                      account, held_until.size(), sent->task));
    }
  }
}

void check_jobs(db::Connection& connection, Violations& violations) {
  const auto each_is = [&](const char* violation, const Sql& query) {
    for (const std::string& name : connection.column<std::string>(query))
      violations[violation].insert(name);
  };
  each_is("a job has not ended", Sql("SELECT name FROM workunit WHERE assimilate_state <> 2"));
  // An account gets another copy only when its last has failed, timed out or been abandoned.
  const auto stood_when_sent = [](const char* one, const char* other) {
    return Sql(
        "({0}.outcome IN (0, 1) OR {0}.received_time > {1}.sent_time) AND {0}.report_deadline > "
        "{1}.sent_time"
        " AND {0}.id NOT IN (SELECT id FROM detached)",
        Sql::trusted(one), Sql::trusted(other));
  };
  each_is("two copies for one user",
          Sql("SELECT b.name FROM result a JOIN result b ON b.workunitid = a.workunitid"
              " AND b.userid + 0 = a.userid AND b.id <> a.id WHERE a.userid > 0 AND a.sent_time <= "
              "b.sent_time"
              " AND {} AND (a.sent_time < b.sent_time OR {})",
              stood_when_sent("a", "b"), stood_when_sent("b", "a")));
  each_is("an answer rests on one account that is not trusted",
          Sql("SELECT w.name FROM workunit w JOIN result r ON r.workunitid = w.id AND "
              "r.validate_state = 1"
              " LEFT JOIN allot_trusted t ON t.user_id = r.userid GROUP BY w.name"
              " HAVING COUNT(DISTINCT r.userid) < 2 AND COUNT(t.user_id) = 0"));
  each_is("credit differs from that of the results",
          Sql("SELECT email_addr FROM user u WHERE ABS(total_credit - (SELECT"
              " IFNULL(SUM(granted_credit), 0) FROM result WHERE userid = u.id)) > 1e-9 * "
              "total_credit"));
}

}  // namespace

void note_detached_tasks(db::Connection& connection) {
  connection.execute(Sql("CREATE TABLE detached (id BIGINT PRIMARY KEY)"));
  connection.execute(
      Sql("CREATE TRIGGER detaching AFTER UPDATE ON result FOR EACH ROW"
          " IF NEW.outcome = {} THEN INSERT IGNORE INTO detached SET id = NEW.id; END IF",
          Outcome::detached));
}

void check(const History& history, db::Connection& connection, Violations& violations) {
  StoredResults results = read_results(connection);
  check_reports(history, results, violations);
  check_deliveries(history, results, violations);
  check_hoards(history, results, violations);
  for (const std::string& excess : history.excesses) violations["a limit passed"].insert(excess);
  check_jobs(connection, violations);
}

std::int64_t check_answers(db::Connection& connection, const config::Project& project,
                           Violations& violations) {
  std::int64_t compared = 0;
  for (const db::Batch& batch : db::newest_batches(connection, 1'000'000)) {
    db::each_job(connection, batch.id, JobStatus::done, [&](std::span<const db::JobRecord> jobs) {
      for (const db::JobRecord& job : jobs) {
        if (api::outputs_of({connection, project}, batch, job).is_null()) {
          violations["an answer was not kept"].insert(job.name);
          continue;
        }
        const fs::path answer = project::answer_folder(project, batch.name, job.name);
        if (read_file(answer / "out") != right_answer(job.name))
          violations["a wrong answer"].insert(job.name);
        ++compared;
      }
      return true;
    });
  }
  if (connection.value<bool>(
          Sql("SELECT 1 FROM result WHERE hostid > 0 AND file_delete_state <> 2 LIMIT 1")))
    return compared;
  for (const auto& entry :
       fs::recursive_directory_iterator(project.directory / project.options.upload_dir)) {
    if (entry.is_regular_file() && entry.file_size() > 0 &&
        !contains(entry.path().native(), "/failed/"))
      violations["an upload was left behind"].insert(entry.path().filename());
  }
  return compared;
}

int unended_jobs(db::Connection& connection) {
  return connection.value<int>(
      Sql("SELECT COUNT(*) FROM workunit w WHERE assimilate_state <> 2 OR IF(error_mask = 0,"
          " file_delete_state <> 2, EXISTS (SELECT 1 FROM result r WHERE r.workunitid = w.id"
          " AND r.hostid > 0 AND r.file_delete_state <> 2))"));
}

}  // namespace allot::chaos
