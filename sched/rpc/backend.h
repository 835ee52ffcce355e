#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "base/clock.h"
#include "context/request_context.h"
#include "db/core/database.h"
#include "rpc/jobs/claim.h"
#include "rpc/jobs/job_cache.h"

namespace allot::rpc {

// The database side of the scheduler, and all that it remembers between requests: a connection,
// the catalog and the job cache. For one thread at a time.
class Backend {
 public:
  // With `one_call`, it reads nothing that only other hosts would need.
  explicit Backend(std::size_t cache_budget, WallClock clock = current_time, bool one_call = false)
      : clock_(std::move(clock)), one_call_(one_call), cache_(cache_budget) {}

  // Gives every call an answer, and never throws. A lost race is run again, and after any other
  // error each call is tried alone, so that one bad request does not fail its group.
  // Nothing is begun for a call that is overdue. Unless it is for one call, it waits for no host or
  // user that is locked: the calls that need those are returned, and have no answer yet.
  [[nodiscard]] std::vector<RequestContext*> serve(std::span<RequestContext* const> calls);

  [[nodiscard]] db::Database& database() { return database_; }

 private:
  [[nodiscard]] std::vector<RequestContext*> attempt(std::span<RequestContext* const> calls);
  [[nodiscard]] std::vector<RequestContext*> attempt_with_retries(
      std::span<RequestContext* const> calls);
  void update_cache(db::Connection& connection, const Allocated& allocated);
  void refresh_catalog(db::Connection& connection, const RequestContext& call);

  WallClock clock_;
  bool one_call_;
  db::Database database_;
  JobCache cache_;
  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<const config::Project> catalog_project_;
  std::chrono::steady_clock::time_point catalog_read_at_;
  std::vector<std::string> untold_faults_;
};

}  // namespace allot::rpc
