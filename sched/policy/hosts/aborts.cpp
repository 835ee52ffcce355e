#include "policy/hosts/aborts.h"

namespace allot::policy {

std::vector<Abort> choose_aborts(std::span<const ListedTask> tasks, HostId host,
                                 const ListedResults& results, bool send_aborts) {
  std::vector<Abort> aborts;
  for (const ListedTask& task : tasks) {
    const auto found = results.find(task.name);
    const ListedResult result = found == results.end() ? ListedResult{} : found->second;
    if (!send_aborts && !result.taken_back) continue;
    const bool timed_out = result.state == ServerState::over && result.outcome == Outcome::no_reply;
    if (result.host != host || result.cancelled ||
        (result.state != ServerState::in_progress && !timed_out)) {
      aborts.push_back({task.name});
    } else if (result.assimilated || timed_out) {
      aborts.push_back({task.name, true});
    }
  }
  return aborts;
}

}  // namespace allot::policy
