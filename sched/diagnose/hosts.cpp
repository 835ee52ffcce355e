#include "diagnose/hosts.h"

#include "base/clock.h"
#include "policy/health.h"

namespace allot::diagnose {
namespace {

void count_task(const Ending& ending, HostState& host) {
  const bool is_error = policy::is_error(ending);
  const bool is_invalid = policy::is_invalid(ending);
  host.errors += is_error ? 1 : 0;
  host.invalid += is_invalid ? 1 : 0;
  host.valid += ending.validation == Validation::valid ? 1 : 0;
  host.in_progress += ending.outcome == Outcome::none ? 1 : 0;
  if ((is_error || is_invalid) && host.last_failure == ResultId{})
    host.last_failure = ending.result;
}

}  // namespace

std::vector<std::string_view> HostState::marks() const {
  std::vector<std::string_view> found;
  for (const auto& [holds, mark] :
       {std::pair(blocked, "blocked"), std::pair(drained, "drained"),
        std::pair(failing != Failing::no, "failing"), std::pair(silent, "silent")}) {
    if (holds) found.emplace_back(mark);
  }
  return found;
}

std::vector<HostState> states_of(db::Connection& connection, const config::Project& project,
                                 const Catalog& catalog, std::vector<db::HostLine> hosts,
                                 std::size_t most_tasks) {
  std::vector<HostId> ids(hosts.size());
  std::ranges::transform(hosts, ids.begin(), &db::HostLine::id);
  auto tasks = db::tasks_of_hosts(connection, ids, most_tasks);
  std::vector<HostState> states;
  for (db::HostLine& line : hosts) {
    HostState& host = states.emplace_back(HostState{std::move(line)});
    for (const PastTask& task : tasks[host.id]) count_task(task.ending, host);
    host.failing = policy::is_failing(tasks[host.id], catalog);
    host.silent = host.in_progress > 0 && is_past_its_time(project, host.id, host.last_contact);
  }
  return states;
}

bool is_past_its_time(const config::Project& project, HostId host, TimePoint last_contact) {
  const config::Options& options = project.options;
  return current_time() - last_contact >
         policy::longest_silence(
             host, options.next_rpc_delay, options.scheduling,
             project.reservations ? &project.reservations->dedicated_hosts : nullptr);
}

}  // namespace allot::diagnose
