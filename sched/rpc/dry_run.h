// A request, decided by the scheduler's own code without being served.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "context/request_context.h"
#include "db/core/connection.h"
#include "db/stock/results.h"
#include "policy/snapshot.h"

namespace allot::rpc {

struct DryRun {
  // Offered, as if unsent, in place of the queue. The host does not count as holding them.
  std::optional<std::vector<SendableResult>> jobs;

  // With those jobs: the copies of them that count as sent.
  std::vector<db::SentResult> copies;

  // Stands in for the request's key.
  UserId user{};

  // Called just before the decision, to try a changed value.
  std::function<void(policy::Snapshot&)> adjust;
};

// Sets the call's answer, which like any other still lacks its messages. The request's counter and
// the time since the host's last contact are not checked. No stock table is changed, though rows
// are locked for a moment. A host that would be created has no id. Throws db::Error.
void run_dry(db::Connection& connection, RequestContext& call, const DryRun& dry_run = {});

}  // namespace allot::rpc
