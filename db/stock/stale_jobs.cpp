#include "db/stock/stale_jobs.h"

#include "db/stock/workunits.h"

namespace allot::db {
namespace {

// Found without locks, so that no claim has to wait for the search.
template <class Id>
std::vector<Id> among_unsent(Connection& connection, const Sql& column, Stretch stretch,
                             const Sql& condition) {
  return connection.column<Id>(
      Sql("SELECT DISTINCT {} FROM result r FORCE INDEX (PRIMARY)"
          " STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
          " WHERE r.id > {} AND r.id <= {} AND r.server_state = {} AND {}",
          column, stretch.from, stretch.to, ServerState::unsent, condition));
}

}  // namespace

void retire_unneeded_results(Connection& connection, Stretch stretch) {
  in_batches(among_unsent<ResultId>(connection, Sql("r.id"), stretch, Sql("w.error_mask <> 0")),
             [&](auto ids) { retire_unsent(connection, ids); });
}

void release_stale_classes(Connection& connection, Stretch stretch, TimePoint before,
                           TimePoint now) {
  const Sql stale("w.hr_class <> 0 AND r.create_time < {0} AND w.mod_time < FROM_UNIXTIME({0})",
                  before);
  in_batches(among_unsent<WorkunitId>(connection, Sql("w.id"), stretch, stale), [&](auto ids) {
    Transaction transaction(connection);
    std::vector<MoreResults> jobs;
    connection.each(Sql("SELECT id, target_nresults + 1 FROM workunit WHERE id IN ({}) AND "
                        "hr_class <> 0 FOR UPDATE",
                        ids),
                    [&](Row& row) {
                      MoreResults& job = jobs.emplace_back();
                      row.read(job.workunit, job.target_nresults);
                    });
    raise_target_nresults(connection, jobs, now);
    connection.execute(Sql("UPDATE workunit SET hr_class = 0 WHERE id IN ({})", ids));
    transaction.commit();
  });
}

}  // namespace allot::db
