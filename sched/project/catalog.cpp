#include "project/catalog.h"

#include "db/stock/catalog.h"
#include "policy/versions/catalog.h"
#include "project/reservations/policy_file.h"

namespace allot::project {

Catalog read_catalog(db::Connection& connection, const config::Project& project) {
  config::Faults unheard;
  return read_catalog(connection, project, unheard);
}

Catalog read_catalog(db::Connection& connection, const config::Project& project,
                     config::Faults& faults, const std::vector<std::string>& platforms) {
  const Settings& settings = project.options.scheduling;
  Catalog catalog = db::load_catalog(connection, platforms);
  catalog.containers = project.aux.containers;
  const auto& boundaries = project.aux.size_boundaries;
  for (auto& [id, app] : catalog.apps) {
    const auto census = boundaries.find(app.name);
    if (census != boundaries.end() && app.size_classes > 1) app.size_boundaries = census->second;
  }
  if (settings.feeder.sharing == Sharing::submitters) {
    catalog.submitter_quotas = db::load_submitter_quotas(connection);
  }
  catalog.dedicated_hosts = dedicated_hosts_in_force(connection, project, catalog, faults);
  policy::complete(catalog, project.plan_classes);
  policy::apply_settings(catalog, settings);
  return catalog;
}

}  // namespace allot::project
