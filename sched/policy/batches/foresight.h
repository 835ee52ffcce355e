// When a batch's tasks will be back, and which of its jobs should get a backup copy. Pure.
#pragma once

#include "model/jobs/batch_outlook.h"

namespace allot::policy {

struct Foresight {
  BatchOutlook outlook;
  std::vector<Backup> backups;  // The most needed first. None of their jobs has an unsent task.
};

// `usual_interval` is the project's next_rpc_delay, or 0.
[[nodiscard]] Foresight foresee(const BatchView& batch, Seconds usual_interval, TimePoint now);

}  // namespace allot::policy
