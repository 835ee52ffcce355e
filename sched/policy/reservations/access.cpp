#include "policy/reservations/access.h"

#include <cctype>

namespace allot::policy {

Credentials credentials_of(const SendableResult& job, const Catalog& catalog) {
  const App* app = catalog.app(job.app);
  std::string name = job.job_class.empty() && app != nullptr ? app->name : job.job_class;
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return {std::move(name), job.submitter};
}

std::int64_t rank_of(const SendableResult& job, TimePoint now) {
  return job.priority +
         std::max<std::int64_t>(
             0, std::chrono::floor<std::chrono::minutes>(now - job.submitted).count());
}

bool matches(const AccessEntry& entry, const Credentials& credentials,
             const DedicatedHosts& dedicated_hosts) {
  if (!entry.is_group) return entry.name == credentials.job_class;
  const auto group = dedicated_hosts.groups.find(entry.name);
  return group != dedicated_hosts.groups.end() && group->second.contains(credentials.submitter);
}

std::optional<Affinity> affinity_of(const StandingReservation& reservation,
                                    const Credentials& credentials,
                                    const DedicatedHosts& dedicated_hosts) {
  std::optional<Affinity> affinity;
  for (const AccessEntry& entry : reservation.access) {
    const bool match = matches(entry, credentials, dedicated_hosts);
    if (match ? entry.denied : entry.required) return std::nullopt;
    if (match) affinity = entry.affinity;
  }
  return affinity;
}

}  // namespace allot::policy
