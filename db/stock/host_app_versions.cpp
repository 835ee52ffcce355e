#include "db/stock/host_app_versions.h"

#include <vector>

#include "db/core/bulk.h"

namespace allot::db {

StandingsByHost lock_standings(Connection& connection, std::span<const HostId> hosts) {
  StandingsByHost found;
  for (const HostId host : hosts) found[host];
  if (hosts.empty()) return found;
  connection.each(Sql("SELECT host_id, app_version_id, pfc_n, pfc_avg, et_n, et_avg, et_var,"
                      " max_jobs_per_day, n_jobs_today, consecutive_valid, turnaround_n,"
                      " turnaround_avg"
                      " FROM host_app_version WHERE host_id IN ({}) FOR UPDATE",
                      hosts),
                  [&](Row& row) {
                    Standings& standings = found[row.get<HostId>()];
                    Standing& standing = standings[row.get<VersionId>()];
                    row.read(standing.pfc_samples, standing.pfc_mean, standing.time_samples,
                             standing.time_mean, standing.time_variance, standing.daily_quota,
                             standing.sent_today, standing.consecutive_valid,
                             standing.turnaround_samples, standing.turnaround);
                  });
  return found;
}

void store_standings(Connection& connection, const StandingsByHost& before,
                     const StandingsByHost& after) {
  std::vector<Cells> rows;
  for_each_change(before, after, [&](HostId host, VersionId key, const Standing& standing) {
    rows.push_back({{"host_id", host},
                    {"app_version_id", key},
                    {"max_jobs_per_day", standing.daily_quota},
                    {"n_jobs_today", standing.sent_today},
                    {"consecutive_valid", standing.consecutive_valid}});
  });
  upsert_rows(connection, "host_app_version", rows, 2);
}

}  // namespace allot::db
