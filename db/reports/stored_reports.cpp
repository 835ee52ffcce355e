#include "db/reports/stored_reports.h"

#include "db/core/bulk.h"

namespace allot::db {

std::optional<StoredReport> stored_report(Connection& connection, std::string_view name) {
  std::optional<StoredReport> found;
  connection.each(Sql("SELECT time, cost, body FROM allot_report WHERE name = {}", name),
                  [&](Row& row) {
                    StoredReport& report = found.emplace(StoredReport{});
                    row.read(report.time, report.cost, report.body);
                  });
  return found;
}

void store_report(Connection& connection, std::string_view name, const StoredReport& report) {
  const std::vector<Cells> row{
      {{"name", name}, {"time", report.time}, {"cost", report.cost}, {"body", report.body}}};
  upsert_rows(connection, "allot_report", row, 1);
}

bool is_small_project(Connection& connection) {
  return connection.value<bool>(
      Sql("SELECT (SELECT id FROM result ORDER BY id LIMIT 10000, 1) IS NULL"
          " AND (SELECT id FROM host ORDER BY id LIMIT 200, 1) IS NULL"));
}

}  // namespace allot::db
