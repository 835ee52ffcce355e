#include "db/stock/catalog.h"

#include "base/text.h"
#include "base/xml_fragment.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"

namespace allot::db {
namespace {

constexpr std::string_view fast_cpu_state = "fast_cpu_flops";
constexpr Seconds longest_recall =
    60 * one_day;  // After this, no host is thought to have its tasks.

void load_apps(Connection& connection, Catalog& catalog) {
  connection.defer_each(Sql("SELECT id, name, {}, min_version, beta,"
                            " homogeneous_app_version, non_cpu_intensive, fraction_done_exact,"
                            " homogeneous_redundancy, weight, target_nresults, n_size_classes"
                            " FROM app WHERE deprecated = 0",
                            as_utf8("user_friendly_name")),
                        [&](Row& row) {
                          App app;
                          row.read(app.id, app.name, app.title, app.min_version, app.beta,
                                   app.homogeneous_version, app.non_cpu_intensive,
                                   app.fraction_done_exact, app.redundancy, app.weight,
                                   app.untrusted_copies, app.size_classes);
                          if (app.title.empty()) app.title = app.name;
                          catalog.apps[app.id] = app;
                        });
}

AppVersion read_version(Row& row) {
  AppVersion version;
  row.read(version.recalled, version.id, version.app, version.number, version.platform,
           version.plan_class, version.min_client, version.max_client, version.deprecated,
           version.beta, version.pfc_samples, version.pfc_mean, version.xml);
  if (row.get<bool>()) {
    Rollout& rollout = version.rollout;
    row.read(rollout.share, rollout.automatic, rollout.status, rollout.since, rollout.note,
             rollout.began);
  }
  version.min_client = full_client_version(version.min_client);
  version.max_client = full_client_version(version.max_client);
  version.needs_network =
      contains(version.xml, "<needs_network/>") || contains(version.xml, "<needs_network>1");
  if (!version.xml.empty()) version.damage = xml::fault_in_fragment(version.xml);
  version.takes_instructions = contains(version.xml, instructions_element);
  return version;
}

// Deprecated versions are loaded too, since hosts still hold their tasks. Only a job that is tied
// to one can still need its document.
void load_versions(Connection& connection, Catalog& catalog,
                   const std::vector<std::string>& platforms) {
  const Sql wanted =
      platforms.empty() ? Sql("TRUE") : Sql("CAST(p.name AS BINARY) IN ({})", platforms);
  connection.defer_each(
      Sql("SELECT c.time > UNIX_TIMESTAMP() - {}, v.deprecated AND c.time > 0, v.id, v.appid, "
          "v.version_num, p.name, v.plan_class, v.min_core_version,"
          " v.max_core_version, v.deprecated, v.beta, v.pfc_n, v.pfc_avg,"
          " IF((v.deprecated = 0 OR a.homogeneous_app_version) AND {}, v.xml_doc, ''),"
          " o.share IS NOT NULL, o.share, o.automatic, o.status, GREATEST(o.since, v.create_time), "
          "o.note,"
          " GREATEST(o.began, v.create_time)"
          " FROM app_version v JOIN app a ON a.id = v.appid JOIN platform p ON p.id = v.platformid"
          " LEFT JOIN allot_rollout o ON o.app_id = a.id AND o.version_num = v.version_num"
          " LEFT JOIN allot_recall c ON c.version_id = v.id"
          " WHERE a.deprecated = 0 AND p.deprecated = 0 ORDER BY v.id",
          longest_recall, wanted),
      [&](Row& row) {
        const auto is_recent = row.get<bool>();
        AppVersion version = read_version(row);
        catalog.has_recall = catalog.has_recall || (version.recalled && is_recent);
        if (const auto app = catalog.apps.find(version.app); app != catalog.apps.end()) {
          app->second.versions.push_back(std::move(version));
        }
      });
}

}  // namespace

Catalog load_catalog(Connection& connection, const std::vector<std::string>& platforms) {
  Catalog catalog;
  const Pipeline pipeline(connection);
  connection.defer_each(Sql("SELECT name FROM platform WHERE deprecated = 0"),
                        [&](Row& row) { catalog.platforms.insert(row.get<std::string>()); });
  load_apps(connection, catalog);
  load_versions(connection, catalog, platforms);
  if (const double speed = read_state(connection, fast_cpu_state); speed > 0) {
    catalog.fast_cpu = {speed};
  }
  return catalog;
}

std::map<UserId, double> load_submitter_quotas(Connection& connection) {
  std::map<UserId, double> quotas;
  connection.each(Sql("SELECT user_id, quota FROM user_submit"), [&](Row& row) {
    double& quota = quotas[row.get<UserId>()];
    row.read(quota);
  });
  return quotas;
}

void store_credit_scales(Connection& connection, AppId app, double reference,
                         const std::map<VersionId, double>& scales) {
  std::vector<RowChange> rows;
  rows.reserve(scales.size());
  for (const auto& [version, scale] : scales)
    rows.push_back({number(version), {{"pfc_scale", scale}}});
  update_rows(connection, "app_version", rows);
  connection.execute(Sql("UPDATE app SET min_avg_pfc = {} WHERE id = {}", reference, app));
}

void survey_cpu_speeds(Connection& connection) {
  constexpr int hosts_needed = 10;
  const Sql active("FROM host WHERE expavg_credit > 10");
  const auto hosts = connection.value<std::int64_t>(Sql("SELECT COUNT(*) {}", active));
  const Sql percentile("SELECT p_fpops {} ORDER BY p_fpops LIMIT {}, 1", active, hosts * 95 / 100);
  write_state(connection, fast_cpu_state,
              hosts < hosts_needed ? 0 : connection.value<double>(percentile));
}

}  // namespace allot::db
