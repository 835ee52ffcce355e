#include "db/stock/host_app_versions.h"

#include <vector>

#include "db/core/bulk.h"

namespace allot::db {

void lock_host_app_versions(Connection& connection, std::span<const HostId> hosts,
                            HostAppVersionsByHost& found) {
  for (const HostId host : hosts) found[host];
  if (hosts.empty()) return;
  connection.defer_each(
      Sql("SELECT host_id, app_version_id, pfc_n, pfc_avg, et_n, et_avg, et_var,"
          " max_jobs_per_day, n_jobs_today, consecutive_valid, turnaround_n,"
          " turnaround_avg"
          " FROM host_app_version WHERE host_id IN ({}) FOR UPDATE",
          hosts),
      [&](Row& row) {
        HostAppVersions& host_versions = found[row.get<HostId>()];
        HostAppVersion& host_version = host_versions[row.get<VersionId>()];
        row.read(host_version.pfc.count, host_version.pfc.mean, host_version.seconds_per_flop.count,
                 host_version.seconds_per_flop.mean, host_version.seconds_per_flop.variance,
                 host_version.daily_quota, host_version.sent_today, host_version.consecutive_valid,
                 host_version.turnaround.count, host_version.turnaround.mean);
      });
}

void store_host_app_versions(Connection& connection, const HostAppVersionsByHost& before,
                             const HostAppVersionsByHost& after) {
  std::vector<Cells> rows;
  for_each_change(before, after,
                  [&](HostId host, VersionId key, const HostAppVersion& host_version) {
                    rows.push_back({{"host_id", host},
                                    {"app_version_id", key},
                                    {"max_jobs_per_day", host_version.daily_quota},
                                    {"n_jobs_today", host_version.sent_today},
                                    {"consecutive_valid", host_version.consecutive_valid}});
                  });
  upsert_rows(connection, "host_app_version", rows, 2);
}

}  // namespace allot::db
