// How a version has fared, for people to read.
#pragma once

#include <span>

#include "model/rollout.h"

namespace allot::policy {

struct VersionFigures {
  double finished = 0;
  double errors = 0;
  double checked = 0;
  double invalid = 0;
  Flops speed;  // The median host's. 0 if no task has succeeded.
};

[[nodiscard]] VersionFigures figures_of(VersionId version, std::span<const TrackRecord> records);

// The median ratio of the speeds, among the hosts that have run both. 0 if there is no such host.
[[nodiscard]] double relative_speed(VersionId version, VersionId other,
                                    std::span<const TrackRecord> records);

}  // namespace allot::policy
