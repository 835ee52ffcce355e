#include "db/stock/stale_jobs.h"

#include "db/core/bulk.h"
#include "model/hosts/records.h"

namespace allot::db {
namespace {

// Found without locks, so that no claim has to wait for the search.
std::vector<std::int64_t> among_unsent(Connection& connection, const char* column, Stretch stretch,
                                       const Sql& condition) {
  return connection.column<std::int64_t>(
      Sql("SELECT DISTINCT {} FROM result r FORCE INDEX (PRIMARY) STRAIGHT_JOIN workunit w ON w.id "
          "= r.workunitid"
          " WHERE r.id > {} AND r.id <= {} AND r.server_state = 2 AND {}",
          Sql::trusted(column), stretch.from, stretch.to, condition));
}

}  // namespace

void retire_unneeded_results(Connection& connection, Stretch stretch) {
  in_batches(among_unsent(connection, "r.id", stretch, Sql("w.error_mask <> 0")), [&](auto ids) {
    connection.execute(
        Sql("UPDATE result SET server_state = {}, outcome = {} WHERE id IN ({}) AND server_state + "
            "0 = 2",
            ServerState::over, Outcome::not_needed, ids));
  });
}

void release_stale_classes(Connection& connection, Stretch stretch, TimePoint before,
                           TimePoint now) {
  const Sql stale("w.hr_class <> 0 AND r.create_time < {0} AND w.mod_time < FROM_UNIXTIME({0})",
                  before);
  in_batches(among_unsent(connection, "w.id", stretch, stale), [&](auto ids) {
    connection.execute(
        Sql("UPDATE workunit SET hr_class = 0, target_nresults = target_nresults + 1, "
            "transition_time = {} WHERE id IN ({}) AND hr_class <> 0",
            now, ids));
  });
}

}  // namespace allot::db
