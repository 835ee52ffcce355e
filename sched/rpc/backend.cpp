#include "rpc/backend.h"

#include <algorithm>
#include <deque>
#include <thread>
#include <utility>

#include "db/allot/runtimes.h"
#include "project/catalog.h"
#include "rpc/transaction.h"

namespace allot::rpc {
namespace {

constexpr int most_attempts = 8;
constexpr std::chrono::seconds catalog_lifetime{1};

// Others have what it needs, which will soon pass.
Status status_after(const std::exception& error) {
  const auto* cause = dynamic_cast<const db::Error*>(&error);
  return cause != nullptr && (cause->is_conflict() || cause->is_lock_timeout()) ? Status::busy
                                                                                : Status::failed;
}

void drop_overdue(std::vector<RequestContext*>& calls) {
  std::erase_if(calls, [](RequestContext* call) {
    if (!call->is_overdue()) return false;
    call->give_up();
    return true;
  });
}

}  // namespace

std::vector<RequestContext*> Backend::serve(std::span<RequestContext* const> calls) {
  std::vector<RequestContext*> locked_out;
  std::deque<std::vector<RequestContext*>> groups{{calls.begin(), calls.end()}};
  for (; !groups.empty(); groups.pop_front()) {
    std::vector<RequestContext*>& group = groups.front();
    drop_overdue(group);
    if (group.empty()) continue;
    try {
      std::vector<RequestContext*> postponed = attempt_with_retries(group);
      if (!postponed.empty()) groups.push_back(std::move(postponed));
    } catch (const LockedOut& out) {
      const auto others = std::ranges::stable_partition(group, [&](const RequestContext* call) {
        return std::ranges::count(out.calls, call) > 0;
      });
      locked_out.insert(locked_out.end(), group.begin(), others.begin());
      groups.emplace_back(others.begin(), others.end());
    } catch (const std::exception& error) {
      const bool split = group.size() > 1 && database_.is_open();
      for (RequestContext* call : group) {
        call->answer = {.status = status_after(error), .error = error.what()};
        if (split) groups.push_back({call});
      }
      database_.close();
    }
  }
  return locked_out;
}

std::vector<RequestContext*> Backend::attempt_with_retries(std::span<RequestContext* const> calls) {
  for (int attempts = 1;; ++attempts) {
    const bool was_open = database_.is_open();
    try {
      return attempt(calls);
    } catch (const db::Error& error) {
      cache_.invalidate();
      if (error.is_conflict() && database_.is_clustered()) cache_.step_aside();
      if (error.is_outage()) database_.close();
      // A kept connection may have died of old age, or of a restart that is long over.
      const bool worth_retrying = error.is_conflict() || (error.is_outage() && was_open);
      if (!worth_retrying || attempts == most_attempts || calls.front()->is_overdue()) throw;
    }
    // Rivals that collided must not come back in step.
    const auto pause =
        calls.front()->seed % (std::uint64_t{500} << static_cast<unsigned>(attempts));
    std::this_thread::sleep_for(std::chrono::microseconds(pause));
  }
}

std::vector<RequestContext*> Backend::attempt(std::span<RequestContext* const> calls) {
  const RequestContext& call = *calls.front();
  const config::Project& project = *call.project;
  if (call.project != catalog_project_) cache_.invalidate();
  db::Connection& connection =
      database_.open(project.options.database, project.options.database_timeout);

  const bool fresh = one_call_ || call.project != catalog_project_ ||
                     std::chrono::steady_clock::now() - catalog_read_at_ >= catalog_lifetime;
  if (fresh) refresh_catalog(connection, call);
  const bool needs_jobs = std::ranges::any_of(calls, [&](const RequestContext* one) {
    return policy::may_get_work(one->request, *catalog_);
  });
  const ResultId newest_before = cache_.newest();
  if (needs_jobs) cache_.refresh(connection, project.options.scheduling);
  // New jobs may belong to a new app.
  if (cache_.newest() != newest_before && !fresh) refresh_catalog(connection, call);

  const GroupContext context{
      connection,
      database_.has_host_misc(),
      project,
      catalog_,
      {needs_jobs ? cache_.queues() : std::span<const JobQueue>{}, cache_.rules(), cache_.newest()},
      clock_(),
      one_call_ ? db::Locking::wait : db::Locking::skip};
  Transaction transaction(context);
  transaction.load(calls, identify(connection, calls, context.now, context.locking));
  transaction.decide(
      [&](auto applicants) { return allocate(connection, context.cached, applicants); });
  transaction.commit();
  GroupOutcome outcome = std::move(transaction).finish();

  update_cache(connection, outcome.allocated);
  std::ranges::move(std::exchange(untold_faults_, {}),
                    std::back_inserter(calls.front()->answer.warnings));
  return std::move(outcome.postponed);
}

// The group has been committed, so nothing here may fail it. The queue mends itself.
void Backend::update_cache(db::Connection& connection, const Allocated& allocated) {
  cache_.forget(allocated.sent, allocated.contested);
  cache_.note_demand(allocated.demand, allocated.contested);
  try {
    cache_.reindex(connection, allocated.tied);
  } catch (const db::Error&) {
    cache_.invalidate();
  }
}

void Backend::refresh_catalog(db::Connection& connection, const RequestContext& call) {
  db::follow_stock_resets(connection);
  config::Faults faults;
  catalog_ = std::make_shared<const Catalog>(
      project::read_catalog(connection, *call.project, faults,
                            one_call_ ? call.request.platforms : std::vector<std::string>{}));
  if (call.project != catalog_project_) {
    untold_faults_.clear();
    for (const config::Fault& fault : faults) untold_faults_.push_back(fault.text());
  }
  catalog_project_ = call.project;
  catalog_read_at_ = std::chrono::steady_clock::now();
}

}  // namespace allot::rpc
