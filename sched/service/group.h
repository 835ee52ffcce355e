#pragma once

#include <memory>
#include <span>
#include <vector>

#include "db/connection.h"
#include "service/allocation.h"
#include "service/call.h"
#include "service/rehearsal.h"

namespace allot::service {

struct GroupContext {
  db::Connection& connection;
  bool has_host_misc = false;
  const config::Project& project;
  std::shared_ptr<const Catalog> catalog;
  Hints hints;
  TimePoint now;
  const Rehearsal* rehearsal = nullptr;  // If set, nothing is committed.
};

struct GroupOutcome {
  Allocated allocated;
  std::vector<Call*> postponed;  // Their hosts already had a call in this group.
};

// Serves the calls in one transaction. Their answers are set only after the commit: if this
// throws, no call has been changed.
GroupOutcome serve_group(const GroupContext& context, std::span<Call* const> calls);

}  // namespace allot::service
