#include "project/reservations/policy_file.h"

#include "base/text.h"
#include "db/allot/dedicated_hosts.h"

namespace allot::project {
namespace {

config::Faults unknown_names(db::Connection& connection, const config::ReservationsFile& file,
                             const Catalog& catalog) {
  config::Faults faults;
  const std::vector<HostId> existing = db::existing_hosts(connection, file.dedicated_hosts.hosts);
  for (const auto& [host, line] : file.hosts) {
    if (std::ranges::binary_search(existing, host)) continue;
    faults.push_back(
        {config::reservations_file, line,
         fmt::format("unknown host {}; it must have contacted the project", number(host))});
  }
  for (const auto& use : file.apps) {
    if (std::ranges::any_of(catalog.apps,
                            [&](const auto& app) { return lower(app.second.name) == use.first; }))
      continue;
    faults.push_back(
        {config::reservations_file, use.second,
         fmt::format("unknown class {0}; it is no app, and there is no CLASSCFG[{0}]", use.first)});
  }
  return faults;
}

}  // namespace

// The last good text is kept in the database, because a CGI process remembers nothing.
std::shared_ptr<const DedicatedHosts> dedicated_hosts_in_force(db::Connection& connection,
                                                               const config::Project& project,
                                                               const Catalog& catalog,
                                                               config::Faults& faults) {
  const auto& file = project.reservations;
  if (!file) return nullptr;
  const std::string good_digest = db::good_policy_digest(connection);
  if (file->faults.empty()) {
    if (file->dedicated_hosts.digest == good_digest) return {file, &file->dedicated_hosts};
    const config::Faults unknown = unknown_names(connection, *file, catalog);
    if (unknown.empty()) {
      db::store_good_policy(connection, file->dedicated_hosts.digest, file->text);
      return {file, &file->dedicated_hosts};
    }
    faults.insert(faults.end(), unknown.begin(), unknown.end());
  }
  config::ReservationsFile good = config::read_reservations(db::good_policy_text(connection));
  if (good_digest.empty() || !good.faults.empty()) return nullptr;
  return std::make_shared<const DedicatedHosts>(std::move(good.dedicated_hosts));
}

}  // namespace allot::project
