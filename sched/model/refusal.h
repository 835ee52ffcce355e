#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/plan_class.h"

namespace allot {

// Why work was not sent. The order matters: the earlier a reason stands, the closer the host came
// to getting a task, and the sooner it is mentioned.
enum class Reason : std::uint8_t {
  // The request as a whole.
  sending_off,
  server_disk,
  unsupported_platform,
  banned_system,
  banned_cpu,
  client_too_old,
  wrong_key,
  too_soon,
  resent_first,
  targeted_only,
  // Limits.
  reply_limit,
  user_task_limit,
  in_progress_limit,
  daily_quota,
  weak_card_limit,
  failure_limit,
  unproven_limit,
  new_account_limit,
  // A dedicated host.
  kept_for_other_host,
  outranked,
  reserved,
  cpus_promised,
  cpus_taken,
  memory_taken,
  not_asked,
  class_limit,
  // The job.
  deadline,
  disk,
  memory,
  bandwidth,
  has_copy,
  other_class,
  needs_reliable_host,
  needs_quick_host,
  needs_credit,
  needs_trust,
  job_unneeded,
  // The volunteer's choices.
  processor_unwanted,
  app_unselected,
  beta,
  keyword,
  // The version.
  needs_64_bit,
  requirement,
  threads_unwanted,
  client_too_new,
  no_plan_class_support,
  declared_too_old,
  outside_job_range,
  needs_wrapper,
  other_version_pinned,
  too_few_gpus,
  no_such_gpu,
  class_undefined,
  unclassified,
  no_variant,
  not_declared,
  no_version,
  // The project's choices.
  other_owner,
  withheld,
  // Nothing stood in the way.
  no_jobs,
};

// The log and the volunteer's message are both worded from this.
struct Refusal {
  Reason reason = Reason::no_jobs;
  double needed = 0;  // Or the limit. In the reason's own unit: bytes, seconds, tasks, a version.
  double found = 0;
  const Requirement* requirement = nullptr;  // For Reason::requirement; points into the catalog.
  std::string_view reservation;              // For Reason::reserved; likewise.
};

using Verdict = std::optional<Refusal>;  // Nothing means yes.

}  // namespace allot
