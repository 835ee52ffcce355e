#include "chaos/checker.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "base/text.h"
#include "chaos/rules.h"
#include "project/handlers.h"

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
  std::map<std::pair<std::string_view, int>, std::string_view> copies;
  for (const Delivery& sent : history.deliveries) {
    if (const auto first = computers.emplace(sent.task, sent.computer).first->second;
        first != sent.computer) {
      violations["sent to two hosts"].insert(
          fmt::format("{} to {} and {}", sent.task, first, sent.computer));
    } else if (results[sent.task].computer != sent.computer) {
      violations["sent and not recorded"].insert(sent.task + " to " + sent.computer);
    }
    if (const auto first = copies.try_emplace({sent.job, sent.account}, sent.task).first->second;
        first != sent.task) {
      violations["two copies for one user"].insert(fmt::format("{} and {}", first, sent.task));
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

void check_jobs(db::Connection& connection, const config::Project& project,
                Violations& violations) {
  const auto each_is = [&](const char* violation, const Sql& query) {
    for (const std::string& name : connection.column<std::string>(query))
      violations[violation].insert(name);
  };
  each_is("a job has not ended", Sql("SELECT name FROM workunit WHERE assimilate_state <> 2"));
  each_is("two copies for one user", Sql("SELECT MIN(name) FROM result WHERE userid > 0"
                                         " GROUP BY workunitid, userid HAVING COUNT(*) > 1"));
  each_is("credit differs from that of the results",
          Sql("SELECT email_addr FROM user u WHERE ABS(total_credit - (SELECT"
              " IFNULL(SUM(granted_credit), 0) FROM result WHERE userid = u.id)) > 1e-9 * "
              "total_credit"));
  for (const std::string& job : connection.column<std::string>(Sql(
           "SELECT name FROM workunit WHERE assimilate_state = 2 AND canonical_resultid > 0"))) {
    const fs::path answer = project::results_folder(project, "") / job / "stderr";
    if (!fs::exists(answer) || !contains(read_file(answer), "</stderr_txt>"))
      violations["an answer was not kept"].insert(job);
  }
}

}  // namespace

void check(const History& history, db::Connection& connection, const config::Project& project,
           Violations& violations) {
  StoredResults results = read_results(connection);
  check_reports(history, results, violations);
  check_deliveries(history, results, violations);
  check_hoards(history, results, violations);
  for (const std::string& excess : history.excesses) violations["a limit passed"].insert(excess);
  check_jobs(connection, project, violations);
}

int unended_jobs(db::Connection& connection) {
  return connection.value<int>(Sql("SELECT COUNT(*) FROM workunit WHERE assimilate_state <> 2"));
}

}  // namespace allot::chaos
