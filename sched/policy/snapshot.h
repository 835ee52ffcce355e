#pragma once

#include <span>
#include <vector>

#include "model/catalog.h"
#include "model/hosts/preferences.h"
#include "model/hosts/records.h"
#include "model/hosts/request.h"
#include "model/jobs/batch_outlook.h"
#include "model/jobs/fleet_use.h"
#include "model/plan.h"
#include "model/runtime.h"
#include "model/settings.h"

namespace allot::policy {

// Everything that policy knows about one request, apart from the jobs on offer.
struct Snapshot {
  const Request& request;
  const Catalog& catalog;
  const Settings& settings;
  TimePoint now;

  UserId user{};
  HostRecord host;  // As it was before this request.
  ComputingPreferences computing;
  ProjectPreferences preferences;
  HostAppVersions host_versions;
  Runtimes runtimes;
  std::vector<Vote> votes;  // Of the other hosts that have this one's hardware.
  std::vector<HeldTask> held;
  std::set<WorkunitId>
      stale_jobs;  // It has a task under the name of each, which the project has given up.
  std::optional<int> held_by_new_account;  // On all its hosts, if it is new.
  Seconds wait_for_failures{};  // Until the account has an allowance for failed tasks again.
  std::vector<WeakCard> weak_cards;
  bool retry = false;  // The last reply never arrived.
  bool trusts_our_key = true;
  bool targeted_only = false;
  bool trusted = false;     // The account is.
  bool has_credit = false;  // The account has.
  bool has_peers = false;  // Other hosts have called lately. Set only if has_only_failed() says so.
  bool server_is_short_of_space = false;
  Keywords keywords;
  std::vector<Assignment> assignments;
  std::vector<FileKey> files;  // Those that attract jobs to the host, the most attractive first.
  FileKey suggested_file{};    // The one to start it on, if it needs another.

  // For a dedicated host: its node, brought up to this request, and others that have idle CPUs.
  std::optional<NodePlan> dedicated;
  std::vector<Node> rivals;

  const Outlooks* outlooks = nullptr;

  // Set if submitters share the fleet by their computing. A job's stream is then its owner.
  const FleetUse* fleet_use = nullptr;

  // Null for a batch that nobody looks after.
  [[nodiscard]] const BatchOutlook* outlook_of(int batch) const {
    return outlooks != nullptr && outlooks->contains(batch) ? &outlooks->at(batch) : nullptr;
  }

  [[nodiscard]] HostAppVersion host_version(VersionId key) const {
    const auto found = host_versions.find(key);
    return found == host_versions.end() ? HostAppVersion{} : found->second;
  }
  [[nodiscard]] std::span<const Sample> samples(VersionId key) const {
    const auto found = runtimes.find(key);
    return found == runtimes.end() ? std::span<const Sample>{} : found->second.samples;
  }
};

// Whether the request could be sent a task. Non-CPU-intensive ones and preemptors go unasked.
[[nodiscard]] bool may_get_work(const Request& request, const Catalog& catalog);

// The CPUs that BOINC may use on the host. At least one.
[[nodiscard]] int usable_cpus(const Snapshot& snapshot);

[[nodiscard]] int instance_count(const Snapshot& snapshot, Resource resource);

// The resource that runs a version's tasks. The CPUs if the version or the card is unknown.
[[nodiscard]] Resource resource_running(const Snapshot& snapshot, AppId app, VersionId version);

// The database names only the wrapper of a BUDA task. Its variant is taken to be the one whose peak
// speed is nearest to that stored. Nothing for other tasks, or if no variant fits the host.
[[nodiscard]] std::optional<Usage> usage_of_variant(const Snapshot& snapshot, const HeldTask& task);

[[nodiscard]] Resource resource_running(const Snapshot& snapshot, const HeldTask& task);

}  // namespace allot::policy
