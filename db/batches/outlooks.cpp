#include "db/batches/outlooks.h"

#include "db/batches/outcomes.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"

namespace allot::db {
namespace {

const Sql& nominal_time() {
  static const Sql time("w.rsc_fpops_est / IF(r.flops_estimate > 0, r.flops_estimate, 1e9)");
  return time;
}

void read_returns(Connection& connection, int batch, BatchView& view) {
  connection.each(
      Sql("SELECT r.hostid, r.sent_time, r.received_time, r.elapsed_time, {}, w.rsc_fpops_est FROM "
          "(SELECT id"
          " FROM result FORCE INDEX (res_batch) WHERE batch = {} AND outcome = {}"
          " AND validate_state <> {} ORDER BY received_time DESC LIMIT {}) latest"
          " STRAIGHT_JOIN result r ON r.id = latest.id STRAIGHT_JOIN workunit w ON w.id = "
          "r.workunitid",
          nominal_time(), batch, Outcome::success, Validation::invalid, BatchView::most_returns),
      [&](Row& row) {
        BatchView::Return& task = view.returns.emplace_back();
        row.read(task.host, task.sent, task.received, task.elapsed, task.nominal, task.estimate);
        view.hosts.try_emplace(task.host);
      });
}

void read_flights(Connection& connection, int batch, BatchView& view) {
  std::vector<WorkunitId> jobs;
  connection.each(
      Sql("SELECT w.id, r.hostid, r.sent_time, {} FROM result r FORCE INDEX (res_batch)"
          " STRAIGHT_JOIN workunit w ON w.id = r.workunitid WHERE r.batch = {} AND r.server_state "
          "= {}"
          " AND w.canonical_resultid = 0 AND w.error_mask = 0 AND w.transitioner_flags = {}",
          nominal_time(), batch, ServerState::in_progress, Targeting::none),
      [&](Row& row) {
        BatchView::Flight& task = view.flights.emplace_back();
        row.read(task.job, task.host, task.sent, task.nominal);
        view.hosts.try_emplace(task.host);
        if (view.jobs.try_emplace(task.job).second) jobs.push_back(task.job);
      });
  in_batches(jobs, [&](auto some) {
    connection.each(
        Sql("SELECT w.id, w.min_quorum, w.target_nresults,"
            " SUM(r.outcome = {0} AND r.validate_state <> {1}), SUM(r.server_state <= {2}),"
            " SUM(r.outcome = {3} OR r.validate_state = {1}) FROM workunit w"
            " STRAIGHT_JOIN result r FORCE INDEX (res_wuid) ON r.workunitid = w.id"
            " WHERE w.id IN ({4}) GROUP BY 1, 2, 3",
            Outcome::success, Validation::invalid, ServerState::unsent, Outcome::client_error,
            some),
        [&](Row& row) {
          BatchView::Job& job = view.jobs.at(row.get<WorkunitId>());
          int quorum = 0;
          int target = 0;
          int successes = 0;
          row.read(quorum, target, successes, job.has_unsent, job.failures);
          // Results that disagree have raised the target.
          job.wanted = successes < quorum ? quorum - successes : std::min(1, target - successes);
        });
  });
}

void read_hosts(Connection& connection, BatchView& view) {
  std::vector<HostId> ids;
  ids.reserve(view.hosts.size());
  for (const auto& [id, host] : view.hosts) ids.push_back(id);
  in_batches(ids, [&](auto some) {
    connection.each(Sql("SELECT id, rpc_time, p_ncpus, IF(on_frac > 0 AND active_frac > 0,"
                        " on_frac * active_frac, 1) FROM host WHERE id IN ({})",
                        some),
                    [&](Row& row) {
                      BatchView::Host& host = view.hosts.at(row.get<HostId>());
                      row.read(host.last_contact, host.cpus, host.availability);
                    });
  });
}

}  // namespace

FleetSize fleet_size(Connection& connection, TimePoint now) {
  constexpr double seconds_kept = 60;
  FleetSize fleet{read_state(connection, "fleet_hosts"), read_state(connection, "fleet_cpus")};
  const double age = static_cast<double>(number(now)) - read_state(connection, "fleet_counted");
  // A small fleet is quick to count, and changes much when one host joins.
  if (age >= 0 && age < seconds_kept && fleet.hosts > 100) return fleet;
  connection.each(Sql("SELECT COUNT(*), SUM(LEAST(p_ncpus, 256)) FROM host WHERE rpc_time >= {}",
                      later(now, -one_day)),
                  [&](Row& row) { row.read(fleet.hosts, fleet.cpus); });
  write_state(connection, "fleet_hosts", fleet.hosts);
  write_state(connection, "fleet_cpus", fleet.cpus);
  write_state(connection, "fleet_counted", static_cast<double>(number(now)));
  return fleet;
}

std::vector<int> batches_to_look_at(Connection& connection, TimePoint now, std::size_t most) {
  const auto ended = connection.column<int>(
      Sql("SELECT o.batch_id FROM allot_outlook o LEFT JOIN batch b ON b.id = o.batch_id"
          " WHERE NOT b.state <=> {}",
          BatchState::in_progress));
  if (!ended.empty())
    connection.execute(Sql("DELETE FROM allot_outlook WHERE batch_id IN ({})", ended));
  return connection.column<int>(Sql(
      "SELECT b.id FROM batch b LEFT JOIN allot_outlook o ON o.batch_id = b.id WHERE b.state = {}"
      " AND IFNULL(o.next_look, 0) <= {} ORDER BY IFNULL(o.next_look, 0) LIMIT {}",
      BatchState::in_progress, now, most));
}

std::optional<BatchView> batch_view(Connection& connection, int batch, FleetSize fleet) {
  BatchView view{.fleet = fleet};
  double running = 0;
  connection.each(Sql("SELECT SUM(server_state = {}), SUM(server_state = {}) FROM result"
                      " FORCE INDEX (res_batch) WHERE batch = {}",
                      ServerState::unsent, ServerState::in_progress, batch),
                  [&](Row& row) { row.read(view.unsent, running); });
  if (view.unsent + running == 0) return std::nullopt;
  view.size = connection.value<double>(Sql("SELECT njobs FROM batch WHERE id = {}", batch));
  view.started = start_of_run(connection, batch);
  read_returns(connection, batch, view);
  if (view.is_near_its_end()) read_flights(connection, batch, view);
  read_hosts(connection, view);
  return view;
}

void store_outlook(Connection& connection, int batch, const std::optional<BatchOutlook>& outlook,
                   TimePoint next_look) {
  const BatchOutlook figures = outlook.value_or(BatchOutlook{});
  const std::vector<Cells> row{{{"batch_id", batch},
                                {"next_look", next_look},
                                {"unsent", figures.unsent},
                                {"fleet_cpus", figures.fleet_cpus},
                                {"slowness", figures.slowness},
                                {"longest", figures.longest},
                                {"call_interval", figures.interval},
                                {"tail", figures.tail},
                                {"usual_size", figures.usual_size}}};
  upsert_rows(connection, "allot_outlook", row, 1);
}

Outlooks load_outlooks(Connection& connection) {
  Outlooks outlooks;
  defer_outlooks(connection, outlooks);
  connection.settle();
  return outlooks;
}

void defer_outlooks(Connection& connection, Outlooks& outlooks) {
  connection.defer_each(
      Sql("SELECT batch_id, unsent, fleet_cpus, slowness, longest, call_interval, tail,"
          " usual_size"
          " FROM allot_outlook WHERE call_interval > 0"),
      [&](Row& row) {
        BatchOutlook& outlook = outlooks[row.get<int>()];
        row.read(outlook.unsent, outlook.fleet_cpus, outlook.slowness, outlook.longest,
                 outlook.interval, outlook.tail, outlook.usual_size);
      });
}

void make_room_for_backups(Connection& connection, std::span<const WorkunitId> jobs) {
  connection.execute(Sql(
      "UPDATE workunit SET max_total_results = max_total_results + 1,"
      " max_error_results = max_error_results + 1, max_success_results = max_success_results + 1"
      " WHERE id IN ({})",
      jobs));
}

}  // namespace allot::db
