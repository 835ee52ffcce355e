#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/format.h"
#include "base/text.h"
#include "db/reports/inspection.h"
#include "diagnose/findings.h"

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

}  // namespace

void check_tables(db::Connection& connection, Findings& findings) {
  const auto tables = db::table_layouts(connection);
  const auto report = [&](std::string message) {
    findings.push_back({"database", 0, std::move(message)});
  };
  if (!db::syncs_commits(connection) && !connection.is_clustered()) {
    findings.push_back({"database", 0,
                        "a crash can lose reports that were acknowledged; set "
                        "innodb_flush_log_at_trx_commit to 1",
                        Severity::warning});
  }
  for (const auto& [name, indexes] : needed_tables) {
    const auto table = tables.find(name);
    if (table == tables.end()) {
      report(fmt::format("the table {} is missing", name));
      continue;
    }
    const db::TableLayout& layout = table->second;
    if (layout.engine != "InnoDB") {
      report(
          fmt::format("the table {0} is {1}, and needs transactions; run ALTER TABLE {0} "
                      "ENGINE=InnoDB",
                      name, layout.engine));
    }
    for (const std::string_view columns : split(indexes, " ")) {
      const auto serves = [&](const std::string& index) {
        return index.starts_with(fmt::format("{},", columns));
      };
      if (std::ranges::any_of(layout.indexes, serves)) continue;
      report(fmt::format("the table {0} has no index on ({1}); run ALTER TABLE {0} ADD INDEX ({1})",
                         name, columns));
    }
  }
}

void check_queues(db::Connection& connection, const Catalog& catalog, Findings& findings) {
  for (const auto& [id, depth] : db::queue_depths(connection)) {
    if (depth.unsent == 0) continue;
    const std::string has = fmt::format("the app {} has {}", depth.app,
                                        counted(static_cast<double>(depth.unsent), "unsent task"));
    const App* app = catalog.app(id);
    if (app == nullptr) {
      findings.push_back({"database", 0, has + ", and is deprecated", Severity::warning});
    } else if (std::ranges::all_of(app->versions, &AppVersion::deprecated)) {
      findings.push_back(
          {"database", 0,
           has + (app->versions.empty() ? " and no version"
                                        : " and no version that is not deprecated")});
    }
  }
}

}  // namespace allot::diagnose
