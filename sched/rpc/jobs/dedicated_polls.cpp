#include "rpc/jobs/dedicated_polls.h"

#include "config/reservations/calendar.h"
#include "db/allot/dedicated_hosts.h"
#include "db/allot/nodes.h"
#include "policy/reservations/placement.h"
#include "policy/reservations/polls.h"
#include "wrapping/failure.h"

namespace allot::rpc {
namespace {

// A preemptor needs no request, so one spare CPU of a host that asked for nothing counts too.
Instances spare_cpus(const Node& node, const Request& request) {
  return request.refuses_work || node.has_suspended() ? Instances{}
                                                      : std::max(Instances{}, node.idle_cpus());
}

// For a snapshot or a plan that has one.
auto& node_plan(auto& whole) {
  return whole.dedicated.value();  // NOLINT(bugprone-unchecked-optional-access): it would throw.
}

}  // namespace

bool DedicatedPolls::includes(const policy::Snapshot& snapshot) const {
  return dedicated_hosts_ != nullptr && snapshot.request.describes_host &&
         dedicated_hosts_->hosts.contains(snapshot.host.id);
}

void DedicatedPolls::find_released(const std::vector<policy::Snapshot*>& snapshots) {
  std::vector<HostId> hosts;
  for (const policy::Snapshot* snapshot : snapshots) {
    if (snapshot->request.has_workload &&
        (dedicated_hosts_ == nullptr || !dedicated_hosts_->hosts.contains(snapshot->host.id)))
      hosts.push_back(snapshot->host.id);
  }
  for (const Node& node : db::load_nodes(connection_, hosts)) released_.insert(node.host);
}

void DedicatedPolls::prepare(std::vector<policy::Snapshot*> snapshots, ResultId newest) {
  std::erase_if(snapshots, [&](const policy::Snapshot* snapshot) { return !includes(*snapshot); });
  if (snapshots.empty()) return;
  std::vector<HostId> hosts;
  for (const policy::Snapshot* snapshot : snapshots) {
    hosts.push_back(snapshot->host.id);
    before_[hosts.back()].host = hosts.back();
  }
  const db::Placement last = db::lock_dedicated_hosts(connection_);
  for (Node& node : db::load_nodes(connection_, hosts)) before_[node.host] = std::move(node);

  for (policy::Snapshot* snapshot : snapshots) {
    Node& node =
        snapshot->dedicated.emplace(policy::follow_poll(before_[snapshot->host.id], *snapshot))
            .node;
    node.offered_up_to = std::max(node.offered_up_to, newest);
    for (HeldTask& task : snapshot->held) {
      const auto claim = std::ranges::find(node.claims, task.job.result, &Claim::result);
      task.unneeded =
          task.unneeded || (claim != node.claims.end() && claim->state == Claim::State::aborted);
    }
  }
  place_if_due(snapshots, last);

  const TimePoint since = later(now_, -dedicated_hosts_->longest_silence());
  std::vector<Node> rivals =
      db::load_nodes(connection_, db::hungry_hosts(connection_, since, newest, hosts));
  std::erase_if(rivals,
                [&](const Node& rival) { return !dedicated_hosts_->hosts.contains(rival.host); });
  for (Node& rival : rivals) {
    const auto moved = std::ranges::find(moved_, rival.host, &Node::host);
    if (moved != moved_.end()) rival.holds = moved->holds;
  }
  for (policy::Snapshot* snapshot : snapshots) snapshot->rivals = rivals;
}

void DedicatedPolls::place_if_due(const std::vector<policy::Snapshot*>& snapshots,
                                  db::Placement last) {
  const std::vector<Occurrence> occurrences = config::occurrences(*dedicated_hosts_, now_);
  std::string booked = dedicated_hosts_->digest;
  for (const Occurrence& occurrence : occurrences)
    booked += std::to_string(number(occurrence.start));
  const db::Placement placement{now_, number(file_key(booked))};
  const bool host_changed = std::ranges::any_of(snapshots, [&](const policy::Snapshot* snapshot) {
    const Node& node = node_plan(*snapshot).node;
    const Node& before = before_.at(node.host);
    return !before.is_live(*dedicated_hosts_, now_) || before.cpus != node.cpus ||
           before.memory != node.memory;
  });
  if (!host_changed && last.signature == placement.signature &&
      now_ - last.time < dedicated_hosts_->poll_interval)
    return;

  std::vector<Node> nodes = db::load_all_nodes(connection_);
  std::erase_if(nodes, [&](const Node& node) { return before_.contains(node.host); });
  const std::size_t others = nodes.size();
  for (const policy::Snapshot* snapshot : snapshots) nodes.push_back(node_plan(*snapshot).node);
  std::vector<std::vector<Hold>> former(nodes.size());
  std::ranges::transform(nodes, former.begin(), &Node::holds);

  policy::place(*dedicated_hosts_, occurrences, nodes, now_);

  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!std::ranges::is_permutation(nodes[i].holds, former[i])) moved_.push_back(nodes[i]);
    if (i >= others) node_plan(*snapshots[i - others]).node.holds = nodes[i].holds;
  }
  placement_ = placement;
}

void DedicatedPolls::finish(const policy::Snapshot& snapshot, Reply& reply) {
  Plan& plan = reply.plan;
  if (released_.contains(snapshot.host.id)) {
    plan.steering = policy::unsteer(snapshot);
    // It is forgotten only once a request shows that it has been told.
    if (!plan.steering.empty()) released_.erase(snapshot.host.id);
  }
  if (!plan.dedicated) return;
  std::vector<Claim>& claims = plan.dedicated->node.claims;
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    std::ranges::find(claims, plan.tasks[i].job.result, &Claim::result)->name =
        reply.texts[i].result_name;
  }
  for (Claim& claim : claims) {
    const auto is_given_up = [&](const Expiry& expiry) {
      return expiry.job.result == claim.result;
    };
    if (std::ranges::any_of(plan.expiries, is_given_up)) {
      claim.state = Claim::State::aborted;
    } else if (claim.state == Claim::State::aborted) {
      std::erase_if(reply.aborts, [&](const Abort& abort) { return abort.task == claim.name; });
      reply.aborts.push_back({claim.name});
    }
  }
  reply.next_contact = dedicated_hosts_->poll_interval;
  finished_.emplace_back(&plan, &snapshot.request);
}

// A job that was queued again comes back as a new result.
void DedicatedPolls::count_earlier_preemptions() {
  std::vector<WorkunitId> workunits;
  std::vector<Claim*> claims;
  for (const auto& [plan, request] : finished_) {
    for (const Task& task : plan->tasks) {
      if (task.resent) continue;
      workunits.push_back(task.job.workunit);
      claims.push_back(
          &*std::ranges::find(node_plan(*plan).node.claims, task.job.result, &Claim::result));
    }
  }
  std::map<WorkunitId, int> counts = db::times_requeued(connection_, workunits);
  for (std::size_t i = 0; i < claims.size(); ++i) claims[i]->preemptions = counts[workunits[i]];
}

void DedicatedPolls::store() {
  if (placement_) {
    db::store_holds(connection_, moved_);
    db::store_placement(connection_, *placement_);
  }
  db::forget_nodes(connection_, released_);
  if (finished_.empty()) return;
  if (dedicated_hosts_->preemption == Preemption::requeue) count_earlier_preemptions();
  std::vector<db::NodeChange> changes;
  std::vector<Extension> extensions;
  std::vector<ResultId> requeued;
  std::vector<ResultId> overrun;
  for (const auto& [plan, request] : finished_) {
    const NodePlan& orders = node_plan(*plan);
    changes.push_back(
        {before_.at(orders.node.host), orders.node, spare_cpus(orders.node, *request)});
    extensions.insert(extensions.end(), orders.extensions.begin(), orders.extensions.end());
    for (const Move& move : orders.moves) {
      if (move.sort == Move::Sort::requeued) requeued.push_back(move.result);
      if (move.sort == Move::Sort::overran) overrun.push_back(move.result);
    }
  }
  db::store_nodes(connection_, changes);
  db::extend_deadlines(connection_, extensions, now_);
  db::requeue(connection_, requeued, now_);
  const std::string line = wrapping::failure_line(
      {exit_status::time_limit, "it was stopped at the wall-clock limit of its class"});
  db::fail_for_overrunning(connection_, overrun, "<stderr_txt>\n" + line + "\n</stderr_txt>", now_);
}

}  // namespace allot::rpc
