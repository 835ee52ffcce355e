#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "base/text.h"
#include "db/reports/server_traits.h"
#include "diagnose/findings/checks.h"

namespace allot::diagnose {
namespace {

struct NeededTable {
  std::string_view name;
  std::string_view indexes;  // The columns that each must start with.
};

// Without one of these, some request reads or locks the whole table.
constexpr auto needed_tables = std::to_array<NeededTable>({
    {"platform", "id"},
    {"app", "id"},
    {"app_version", "id"},
    {"user", "id authenticator"},
    {"team", "id"},
    {"host", "id userid"},
    {"host_app_version", "host_id,app_version_id"},
    {"workunit", "id name transition_time"},
    {"result", "id name workunitid hostid server_state appid,server_state"},
});

// The columns that Allot reads or writes, by the step of the stock db_update.php that adds them.
struct Update {
  std::string_view name;
  std::string_view columns;
};

constexpr auto needed_updates = std::to_array<Update>({
    {"update_6_3_2011", "app.homogeneous_app_version workunit.app_version_id"},
    {"update_9_15_2011", "result.runtime_outlier"},
    {"update_1_30_2012", "workunit.transitioner_flags"},
    {"update_8_24_2012", "app.non_cpu_intensive"},
    {"update_4_26_2013", "app.n_size_classes workunit.size_class result.size_class"},
    {"update_5_23_2013", "host.product_name"},
    {"update_3_6_2014", "host.gpu_active_frac"},
    {"update_4_2_2014",
     "result.peak_working_set_size result.peak_swap_size result.peak_disk_usage"},
    {"update_5_3_2014", "app.fraction_done_exact"},
    {"update_6_5_2014", "app_version.beta"},
    {"update_6_13_2017", "host.p_ngpus host.p_gpu_fpops"},
    {"update_7_21_2017", "workunit.keywords"},
    {"update_8_9_2017", "workunit.app_version_num"},
});

using Tables = std::map<std::string, db::TableLayout, std::less<>>;

Finding unfit(Severity severity, std::string message, std::string cure) {
  return {Kind::database_unfit, "database", 0, std::move(message), severity, std::move(cure)};
}

void check_server(db::Connection& connection, Findings& findings) {
  const db::ServerTraits server = db::server_traits(connection);
  if (!server.skips_locked) {
    findings.push_back(
        unfit(Severity::outage,
              fmt::format("the server, version {}, lacks SKIP LOCKED, so no task can be sent",
                          server.version),
              "Upgrade to MariaDB 10.6 or MySQL 8.0, or later."));
  }
  if (server.logs_statements) {
    findings.push_back(
        unfit(Severity::outage,
              "binlog_format is STATEMENT, with which the server refuses Allot's writes",
              "Set binlog_format to ROW or MIXED."));
  }
  if (!server.syncs_commits && !connection.is_clustered()) {
    findings.push_back(unfit(Severity::warning, "a crash can lose reports that were acknowledged",
                             "Set innodb_flush_log_at_trx_commit to 1."));
  }
}

void check_table(const NeededTable& needed, const db::TableLayout& layout, Findings& findings) {
  if (layout.engine != "InnoDB") {
    findings.push_back(
        unfit(Severity::error,
              fmt::format("the table {} is {}, and needs transactions", needed.name, layout.engine),
              fmt::format("Run ALTER TABLE {} ENGINE=InnoDB.", needed.name)));
  }
  for (const std::string_view columns : split(needed.indexes, " ")) {
    const auto serves = [&](const std::string& index) {
      return index.starts_with(fmt::format("{},", columns));
    };
    if (std::ranges::any_of(layout.indexes, serves)) continue;
    findings.push_back(unfit(
        Severity::error, fmt::format("the table {} has no index on ({})", needed.name, columns),
        fmt::format("Run ALTER TABLE {} ADD INDEX ({}).", needed.name, columns)));
  }
}

void check_columns(const Tables& tables, Findings& findings) {
  std::vector<std::string_view> missing;
  std::vector<std::string_view> updates;
  for (const Update& update : needed_updates) {
    for (const std::string_view column : split(update.columns, " ")) {
      const auto table = tables.find(column.substr(0, column.find('.')));
      if (table == tables.end() || table->second.columns.contains(after(column, "."))) continue;
      missing.push_back(column);
      if (updates.empty() || updates.back() != update.name) updates.push_back(update.name);
    }
  }
  if (missing.empty()) return;
  findings.push_back(unfit(
      Severity::outage,
      fmt::format("the stock tables are older than August 2017, and lack {}",
                  fmt::join(missing, ", ")),
      fmt::format("Run the stock tools/upgrade, or these steps of its html/ops/db_update.php: {}.",
                  fmt::join(updates, ", "))));
}

}  // namespace

void check_database(db::Connection& connection, Findings& findings) {
  check_server(connection, findings);
  std::vector<std::string_view> names(needed_tables.size());
  std::ranges::transform(needed_tables, names.begin(), &NeededTable::name);
  const Tables tables = db::table_layouts(connection, names);
  for (const NeededTable& needed : needed_tables) {
    if (const auto table = tables.find(needed.name); table != tables.end()) {
      check_table(needed, table->second, findings);
    } else {
      findings.push_back(unfit(Severity::outage,
                               fmt::format("the table {} is missing", needed.name),
                               "See that <db_name> names the project's database."));
    }
  }
  check_columns(tables, findings);
}

}  // namespace allot::diagnose
