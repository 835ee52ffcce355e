#include "db/standings.h"

#include <vector>

#include "db/bulk.h"

namespace allot::db {

StandingsByHost lock_standings(Connection& connection, std::span<const HostId> hosts) {
  StandingsByHost found;
  for (const HostId host : hosts) found[host];
  if (hosts.empty()) return found;
  connection.each(Sql("SELECT host_id, app_version_id, pfc_n, pfc_avg, et_n, et_avg,"
                      " max_jobs_per_day, n_jobs_today, consecutive_valid"
                      " FROM host_app_version WHERE host_id IN ({}) FOR UPDATE",
                      hosts),
                  [&](Row& row) {
                    Standings& standings = found[row.get<HostId>()];
                    Standing& standing = standings[row.get<VersionId>()];
                    row.read(standing.pfc_samples, standing.pfc_mean, standing.time_samples,
                             standing.time_mean, standing.daily_quota, standing.sent_today,
                             standing.consecutive_valid);
                  });
  return found;
}

void store_standings(Connection& connection, const StandingsByHost& before,
                     const StandingsByHost& after) {
  std::vector<Cells> rows;
  for (const auto& [host, standings] : after) {
    const Standings& old = before.at(host);
    for (const auto& [key, standing] : standings) {
      if (const auto was = old.find(key); was != old.end() && was->second == standing) continue;
      rows.push_back({{"host_id", host},
                      {"app_version_id", key},
                      {"max_jobs_per_day", standing.daily_quota},
                      {"n_jobs_today", standing.sent_today},
                      {"consecutive_valid", standing.consecutive_valid}});
    }
  }
  insert_rows(connection, "host_app_version", rows,
              Sql("ON DUPLICATE KEY UPDATE max_jobs_per_day = VALUES(max_jobs_per_day),"
                  " n_jobs_today = VALUES(n_jobs_today),"
                  " consecutive_valid = VALUES(consecutive_valid)"));
}

}  // namespace allot::db
