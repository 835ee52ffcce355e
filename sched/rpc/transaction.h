#pragma once

#include <memory>
#include <span>
#include <vector>

#include "context/request_context.h"
#include "db/core/connection.h"
#include "rpc/dry_run.h"
#include "rpc/jobs/claim.h"

namespace allot::rpc {

struct GroupContext {
  db::Connection& connection;
  bool has_host_misc = false;
  const config::Project& project;
  std::shared_ptr<const Catalog> catalog;
  CachedJobs cached;
  TimePoint now;
  const DryRun* dry_run = nullptr;  // If set, nothing is committed.
};

struct GroupOutcome {
  Allocated allocated;
  std::vector<RequestContext*> postponed;  // Their hosts already had a call in this group.
};

// Serves the calls in one transaction. Their answers are set only after the commit: if this
// throws, no call has been changed.
GroupOutcome serve_group(const GroupContext& context, std::span<RequestContext* const> calls);

}  // namespace allot::rpc
