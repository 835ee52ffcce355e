// What the submitters take of the fleet. docs/explanation/job-choice.md explains how it is used.
#pragma once

#include <map>

#include "model/units.h"

namespace allot {

struct BatchUse {
  UserId owner{};
  double successes = 0;
  Seconds task_time{};   // The run time that a success has lately cost, failed tasks included.
  double cpus_held = 0;  // By its tasks in progress, running or queued.

  friend bool operator==(const BatchUse&, const BatchUse&) = default;
};

struct FleetUse {
  std::map<UserId, double> quotas;  // Of the submitters. Every other owner counts as the admin.
  std::map<int, BatchUse> batches;  // Batch 0 stands for the jobs that are in none.
  double cpus = 0;
};

}  // namespace allot
