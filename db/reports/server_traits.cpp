#include "db/reports/server_traits.h"

namespace allot::db {

std::map<std::string, TableLayout, std::less<>> table_layouts(
    Connection& connection, const std::vector<std::string_view>& names) {
  std::map<std::string, TableLayout, std::less<>> tables;
  const Sql wanted("WHERE table_schema = DATABASE() AND table_name IN ({})", names);
  const auto table_in = [&](Row& row) -> TableLayout& { return tables[row.get<std::string>()]; };
  connection.each(Sql("SELECT table_name, engine FROM information_schema.tables {}", wanted),
                  [&](Row& row) { row.read(table_in(row).engine); });
  connection.each(Sql("SELECT table_name, column_name FROM information_schema.columns {}", wanted),
                  [&](Row& row) {
                    TableLayout& table = table_in(row);
                    table.columns.insert(row.get<std::string>());
                  });
  connection.each(Sql("SELECT table_name, GROUP_CONCAT(column_name ORDER BY seq_in_index)"
                      " FROM information_schema.statistics {} GROUP BY table_name, index_name",
                      wanted),
                  [&](Row& row) {
                    TableLayout& table = table_in(row);
                    table.indexes.push_back(row.get<std::string>() + ',');
                  });
  return tables;
}

void probe_writing(Connection& connection) {
  connection.execute(Sql("DELETE FROM allot_report WHERE name = ''"));
}

ServerTraits server_traits(Connection& connection) {
  ServerTraits traits;
  connection.each(
      Sql("SELECT VERSION(), @@innodb_flush_log_at_trx_commit IN (1, 3),"
          " @@log_bin AND @@global.binlog_format = 'STATEMENT'"),
      [&](Row& row) { row.read(traits.version, traits.syncs_commits, traits.logs_statements); });
  constexpr int syntax_error = 1064;
  try {
    traits.skips_locked = connection.value<bool>(Sql("SELECT 1 FOR UPDATE SKIP LOCKED"));
  } catch (const Error& error) {
    if (error.code() != syntax_error) throw;
  }
  return traits;
}

}  // namespace allot::db
