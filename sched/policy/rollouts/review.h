// Whether an automatic roll-out goes on. The new version is compared with the earlier ones on the
// tasks that were sent during the present stage, so that both have had the same jobs and as long.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/catalog.h"
#include "policy/rollouts/evidence.h"

namespace allot::policy {

// The hosts on which most of the failures are.
struct Cluster {
  std::string TrackRecord::* trait = nullptr;
  std::string value;
  Testimony inside;
  Testimony outside;
};

struct Review {
  Rollout::Status status{};
  double share = 0;
  Testimony candidate;
  Testimony baseline;
  const AppVersion* build = nullptr;  // The figures are of this one alone, if it is set.
  std::optional<Cluster> cluster;

  // If the share has moved on to another stage, the next review goes by the tasks sent from `now`.
  [[nodiscard]] Rollout applied_to(const Rollout& before, TimePoint now) const {
    const bool is_new_stage =
        status == Rollout::Status::no_worse || status == Rollout::Status::undecided;
    return {share, true, status, is_new_stage ? now : before.since, "", before.began};
  }
};

// `records` are of all the app's hosts, or of a sample that is chosen without regard to outcomes.
[[nodiscard]] Review review_rollout(const App& app, int version_number,
                                    std::span<const TrackRecord> records, TimePoint now);

}  // namespace allot::policy
