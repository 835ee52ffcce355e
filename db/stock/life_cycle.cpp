#include "db/stock/life_cycle.h"

#include <map>

#include "base/clock.h"
#include "db/allot/backlog.h"
#include "db/allot/rollouts.h"
#include "db/allot/trust.h"
#include "db/stock/sendable_row.h"
#include "db/stock/workunits.h"

namespace allot::db {
namespace {

Sql text_column(const char* name, Texts texts) {
  return texts == Texts::with ? Sql::trusted(name) : Sql("''");
}

std::vector<Workunit> select_workunits(Connection& connection, std::span<const WorkunitId> ids,
                                       Texts texts, const Sql& locking) {
  std::vector<Workunit> workunits;
  connection.each(
      Sql("SELECT id, appid, name, {}, result_template_file, batch, priority, size_class,"
          " rsc_fpops_est, rsc_fpops_bound, delay_bound, transitioner_flags = {}, min_quorum,"
          " max_error_results, max_success_results, max_total_results, target_nresults, error_mask,"
          " need_validate, canonical_resultid, canonical_credit, assimilate_state,"
          " file_delete_state, hr_class, app_version_id, transition_time, {}"
          " FROM workunit w FORCE INDEX (PRIMARY) WHERE id IN ({}) ORDER BY id {}",
          text_column("xml_doc", texts), Targeting::targeted, rules_column(), ids, locking),
      [&](Row& row) {
        Workunit& w = workunits.emplace_back();
        row.read(w.id, w.app, w.name, w.xml, w.output_template, w.batch, w.priority, w.size_class,
                 w.estimate, w.bound, w.delay_bound, w.targeted, w.quorum, w.max_errors,
                 w.max_successes, w.max_total_results, w.target_nresults, w.error_mask,
                 w.needs_validation, w.canonical, w.credit, w.assimilation, w.deletion,
                 w.redundancy_class, w.homogeneous_version, w.transition_time);
        w.rules = read_rules(row);
      });
  return workunits;
}

using ResultsByJob = std::multimap<WorkunitId, Result>;

// The index lacks most of these columns, so a lock takes the row itself, as the scheduler's does.
ResultsByJob select_results(Connection& connection, std::span<const WorkunitId> ids, Texts texts,
                            const Sql& locking) {
  ResultsByJob results;
  connection.each(
      Sql("SELECT workunitid, id, name, {}, priority, hostid, app_version_id, sent_time,"
          " report_deadline, received_time, exit_status, IF(elapsed_time > 0, elapsed_time,"
          " cpu_time), flops_estimate, server_state, outcome, validate_state, file_delete_state,"
          " runtime_outlier, granted_credit, userid, {}, {}, {},"
          " IF(outcome IN ({}, {}), {} AND (SELECT w.app_version_num FROM workunit w WHERE w.id = "
          "workunitid) = 0, 0)"
          " FROM result FORCE INDEX (res_wuid) WHERE workunitid IN ({}) ORDER BY workunitid, id {}",
          text_column("xml_doc_in", texts), is_trusted(Sql("userid")),
          is_established(Sql("result.userid")), text_column("xml_doc_out", texts),
          Outcome::client_error, Outcome::validate_error, is_in_doubt(Sql("result.app_version_id")),
          ids, locking),
      [&](Row& row) {
        Result& r = results.emplace(row.get<WorkunitId>(), Result{})->second;
        row.read(r.id, r.name, r.xml, r.priority, r.host, r.version, r.sent, r.deadline, r.received,
                 r.exit_status, r.elapsed, r.peak_speed, r.state, r.outcome, r.validation,
                 r.deletion, r.outlier, r.credit, r.user, r.trusted, r.established,
                 r.reported_files, r.excused);
      });
  return results;
}

std::vector<Workunit> joined(std::vector<Workunit> workunits, ResultsByJob results) {
  for (Workunit& workunit : workunits) {
    for (auto [at, end] = results.equal_range(workunit.id); at != end; ++at)
      workunit.results.push_back(std::move(at->second));
  }
  return workunits;
}

RowChange change_of(const Workunit& workunit) {
  return {number(workunit.id),
          {{"target_nresults", workunit.target_nresults},
           {"error_mask", workunit.error_mask},
           {"need_validate", workunit.needs_validation},
           {"canonical_resultid", workunit.canonical},
           {"canonical_credit", workunit.credit},
           {"assimilate_state", workunit.assimilation},
           {"file_delete_state", workunit.deletion},
           {"hr_class", workunit.redundancy_class},
           {"app_version_id", workunit.homogeneous_version},
           {"transition_time", workunit.transition_time}}};
}

RowChange change_of(const Result& result) {
  return {number(result.id),
          {{"server_state", result.state},
           {"outcome", result.outcome},
           {"validate_state", result.validation},
           {"file_delete_state", result.deletion},
           {"runtime_outlier", result.outlier},
           {"granted_credit", result.credit}}};
}

}  // namespace

std::vector<Workunit> read_workunits(Connection& connection, std::span<const WorkunitId> ids) {
  std::vector<Workunit> workunits = select_workunits(connection, ids, Texts::with, {});
  return joined(std::move(workunits), select_results(connection, ids, Texts::with, {}));
}

std::vector<Workunit> lock_workunits(Connection& connection, std::span<const WorkunitId> ids,
                                     Texts texts) {
  const Sql locking = for_update(Locking::wait);
  ResultsByJob results = select_results(connection, ids, texts, locking);
  std::vector<Workunit> workunits = select_workunits(connection, ids, texts, locking);
  // Whoever had a workunit before us may have given it another result.
  if (connection.value<std::size_t>(Sql(
          "SELECT COUNT(*) FROM result FORCE INDEX (res_wuid) WHERE workunitid IN ({})", ids)) !=
      results.size()) {
    results = select_results(connection, ids, texts, locking);
  }
  return joined(std::move(workunits), std::move(results));
}

void note_deleted_files(Connection& connection, std::span<const Workunit> workunits) {
  std::vector<WorkunitId> jobs;
  std::vector<ResultId> results;
  for (const Workunit& workunit : workunits) {
    if (workunit.deletion == Stage::ready) jobs.push_back(workunit.id);
    for (const Result& result : workunit.results) {
      if (result.deletion == Stage::ready) results.push_back(result.id);
    }
  }
  const auto mark = [&](const char* table, const auto& ids) {
    if (ids.empty()) return;
    connection.defer(
        Sql("UPDATE {} FORCE INDEX (PRIMARY) SET file_delete_state = {} WHERE id IN ({})"
            " AND file_delete_state = {}",
            Sql::trusted(table), Stage::done, ids, Stage::ready));
  };
  mark("result", results);
  mark("workunit", jobs);
}

void store_workunits(Connection& connection, std::span<const Workunit> before,
                     std::span<const Workunit> after) {
  std::vector<RowChange> workunits;
  std::vector<RowChange> results;
  std::vector<Cells> new_results;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Workunit& workunit = after[i];
    if (workunit == before[i]) continue;
    workunits.push_back(change_of(workunit));
    if (workunit.rules.known_only && !before[i].rules.known_only)
      connection.execute(Sql("UPDATE allot_job SET known_only = TRUE WHERE id = {}", workunit.id));
    for (std::size_t k = 0; k < workunit.results.size(); ++k) {
      if (k >= before[i].results.size()) {
        new_results.push_back(unsent_result(workunit, workunit.results[k], current_time()));
      } else if (workunit.results[k] != before[i].results[k]) {
        results.push_back(change_of(workunit.results[k]));
      }
    }
  }
  update_rows(connection, "result", results);
  insert_rows(connection, "result", new_results);
  update_rows(connection, "workunit", workunits);
}

Apps load_app_terms(Connection& connection) {
  Apps apps;
  connection.each(Sql("SELECT a.id, a.name, IF(a.min_avg_pfc > 0, a.min_avg_pfc, 1),"
                      " a.host_scale_check, a.target_nresults > 1, h.comparison, h.has_checker,"
                      " h.has_assimilator FROM app a LEFT JOIN allot_app h ON h.app_id = a.id"),
                  [&](Row& row) {
                    AppTerms& app = apps[row.get<AppId>()];
                    row.read(app.name, app.least_pfc, app.scales_trusted_hosts_only,
                             app.replicates_adaptively, app.handling.comparison,
                             app.handling.has_checker, app.handling.has_assimilator);
                  });
  return apps;
}

void store_handling(Connection& connection, AppId app, const Handling& handling) {
  connection.execute(Sql("REPLACE INTO allot_app VALUES ({}, {}, {}, {})", app, handling.comparison,
                         handling.has_checker, handling.has_assimilator));
}

void set_adaptive_replication(Connection& connection, AppId app, bool on) {
  connection.execute(Sql("UPDATE app SET target_nresults = {} WHERE id = {}",
                         on ? Sql("GREATEST(target_nresults, 2)") : Sql("0"), app));
}

bool is_proven_script(Connection& connection, AppId app, std::string_view digest) {
  return connection.value<bool>(
      Sql("SELECT 1 FROM allot_proven_script WHERE app_id = {} AND digest = {}", app, digest));
}

void prove_script(Connection& connection, AppId app, std::string_view digest) {
  connection.execute(Sql("INSERT IGNORE INTO allot_proven_script VALUES ({}, {})", app, digest));
  retry_postponed(connection, app);
}

std::string task_messages(Connection& connection, ResultId result) {
  return connection.value<std::string>(Sql("SELECT stderr_out FROM result WHERE id = {}", result));
}

std::vector<WorkunitId> jobs_awaiting_hosts(Connection& connection, int batch, std::size_t most) {
  return connection.column<WorkunitId>(
      Sql("SELECT w.id FROM workunit w WHERE w.batch = {} AND w.canonical_resultid = 0"
          " AND w.error_mask = 0 AND (SELECT COUNT(*) FROM result r WHERE r.workunitid = w.id"
          " AND r.server_state + 0 = {}) > 0 ORDER BY w.id LIMIT {}",
          batch, ServerState::unsent, most));
}

}  // namespace allot::db
