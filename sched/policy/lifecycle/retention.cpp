#include "policy/lifecycle/retention.h"

#include <algorithm>

namespace allot::policy {

bool has_been_kept(bool has_answer, TimePoint last_change, Seconds retention, TimePoint now) {
  return retention > Seconds{} && later(last_change, (has_answer ? 1 : 3) * retention) <= now;
}

bool is_at_rest(const Workunit& workunit) {
  const auto is_settled = [](const Result& result) {
    return result.state == ServerState::over && !result.awaits_check() &&
           result.deletion != Stage::ready;
  };
  return (workunit.has_canonical_result() || workunit.error_mask != 0) &&
         workunit.assimilation == Stage::done && workunit.deletion != Stage::ready &&
         !workunit.needs_validation && workunit.transition_time == never &&
         std::ranges::all_of(workunit.results, is_settled);
}

}  // namespace allot::policy
