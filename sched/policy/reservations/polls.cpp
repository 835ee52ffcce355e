#include "policy/reservations/polls.h"

#include "policy/reservations/access.h"
#include "policy/reservations/capacity_ledger.h"
#include "policy/versions/usage.h"

namespace allot::policy {
namespace {

// The client takes a task to be at risk if it cannot end this long before its deadline, or by its
// minimum buffer if that is longer.
constexpr Seconds least_client_margin{180};
constexpr Seconds far_off = 365 * one_day;

const QueuedTask* echo_of(const Claim& claim, const Request& request) {
  const auto found = std::ranges::find(request.workload, claim.name, &QueuedTask::name);
  return found == request.workload.end() ? nullptr : &*found;
}

const HeldTask* held_for(const Claim& claim, const Snapshot& snapshot) {
  const auto found = std::ranges::find(snapshot.held, claim.result,
                                       [](const HeldTask& task) { return task.job.result; });
  return found == snapshot.held.end() ? nullptr : &*found;
}

bool is_listed(const Claim& claim, const Snapshot& snapshot) {
  const auto& tasks = snapshot.request.tasks;
  return tasks ? std::ranges::count(*tasks, claim.name, &ListedTask::name) > 0
               : held_for(claim, snapshot) != nullptr;
}

// A task that is uploading is listed, but has no echo. Nor has one that has outrun its estimate
// without telling its progress, so the estimate must have had time left, or a CPU be idle.
bool has_done_computing(const Claim& claim, const Node& node, Seconds passed,
                        const Snapshot& snapshot) {
  const Request& request = snapshot.request;
  if (!request.has_workload || !claim.is_active() || !is_listed(claim, snapshot) ||
      echo_of(claim, request) != nullptr)
    return false;
  return claim.remaining > passed + snapshot.catalog.dedicated_hosts->poll_interval ||
         (claim.can_yield &&
          request.demands[cpu_resource].instances >= node.idle_cpus() + claim.cpus);
}

// For the tasks that it had before it was dedicated, or got from another scheduler.
void adopt_strays(Node& node, const Node& before, const Snapshot& snapshot) {
  for (const HeldTask& task : snapshot.held) {
    if (std::ranges::count(before.claims, task.job.result, &Claim::result) > 0) continue;
    const bool on_cpus = resource_running(snapshot, task) == cpu_resource;
    Claim claim{.result = task.job.result,
                .name = task.name,
                .credentials = credentials_of(task.job, snapshot.catalog),
                .priority = rank_of(task.job, task.sent),
                .cpus = {on_cpus ? 1.0 : 0.0},
                .memory = task.job.memory,
                .can_yield = on_cpus,
                .remaining = task.job.estimate / snapshot.request.host.cpu_speed};
    if (const QueuedTask* echo = echo_of(claim, snapshot.request); echo != nullptr && on_cpus)
      claim.cpus = echo->instances;
    if (!has_done_computing(claim, node, {}, snapshot)) node.claims.push_back(std::move(claim));
  }
}

// A host that was silent may have been off.
Seconds time_run(const Claim& claim, Seconds passed, const Snapshot& snapshot) {
  const QueuedTask* echo = echo_of(claim, snapshot.request);
  if (echo == nullptr || passed <= snapshot.catalog.dedicated_hosts->longest_silence())
    return passed;
  return std::clamp(claim.remaining - echo->remaining, Seconds{}, passed);
}

void count_time(Claim& claim, Seconds passed, const Snapshot& snapshot, NodePlan& plan) {
  const bool listed = is_listed(claim, snapshot);
  if (claim.is_active()) {
    claim.state = listed ? Claim::State::running : Claim::State::promised;
    if (listed) claim.ran += time_run(claim, passed, snapshot);
    if (listed) claim.remaining = std::max(Seconds{}, claim.remaining - passed);
  }
  if (const QueuedTask* echo = echo_of(claim, snapshot.request)) claim.remaining = echo->remaining;
  if (claim.allowed > Seconds{})
    claim.remaining = std::clamp(claim.allowed - claim.ran, Seconds{}, claim.remaining);

  if (claim.is_active() && claim.allowed > Seconds{} && claim.ran > claim.allowed) {
    claim.state = Claim::State::aborted;
    plan.moves.push_back({Move::Sort::overran, claim.result});
  }
  if (const HeldTask* held = held_for(claim, snapshot); held != nullptr && claim.is_suspended()) {
    plan.extensions.push_back({claim.result, held->job.workunit, later(held->deadline, passed)});
  }
}

// A suspended task keeps its claim, whatever has become of the reservations meanwhile.
void resume(NodePlan& plan) {
  Node& node = plan.node;
  std::vector<Claim*> waiting;
  for (Claim& claim : node.claims) {
    if (claim.is_suspended()) waiting.push_back(&claim);
  }
  std::ranges::stable_sort(waiting, std::greater{}, &Claim::priority);
  const bool is_lent = std::ranges::any_of(
      node.claims, [](const Claim& claim) { return claim.borrower && claim.is_active(); });
  for (Claim* claim : waiting) {
    if (is_lent && claim->cpus.value > node.idle_cpus().value + negligible) continue;
    claim->state = Claim::State::running;
    plan.moves.push_back({Move::Sort::resumed, claim->result});
  }
  if (node.has_suspended()) return;
  for (Claim& claim : node.claims) claim.borrower = false;
}

// It must not time out before the host has had its chance to call again.
void protect_from_timeout(const Claim& claim, const HeldTask& held, const Snapshot& snapshot,
                          NodePlan& plan) {
  const TimePoint safe = later(snapshot.now, snapshot.catalog.dedicated_hosts->longest_silence());
  const auto extension = std::ranges::find(plan.extensions, claim.result, &Extension::result);
  if (extension != plan.extensions.end()) {
    extension->deadline = std::max(extension->deadline, safe);
  } else if (held.deadline < safe) {
    plan.extensions.push_back({claim.result, held.job.workunit, safe});
  }
}

TimePoint true_deadline(const HeldTask& held, const Snapshot& snapshot, const NodePlan& plan) {
  const auto extension = std::ranges::find(plan.extensions, held.job.result, &Extension::result);
  return later(extension != plan.extensions.end() ? extension->deadline : held.deadline,
               -snapshot.settings.grace_period);
}

}  // namespace

NodePlan follow_poll(const Node& node, const Snapshot& snapshot) {
  const Seconds passed = std::max<Seconds>(snapshot.now - node.seen, {});
  NodePlan plan{node};
  std::erase_if(plan.node.claims, [&](const Claim& claim) {
    return (held_for(claim, snapshot) == nullptr && !is_listed(claim, snapshot)) ||
           has_done_computing(claim, node, passed, snapshot);
  });
  for (Claim& claim : plan.node.claims) count_time(claim, passed, snapshot, plan);
  const std::size_t known = plan.node.claims.size();
  adopt_strays(plan.node, node, snapshot);
  for (Claim& stray : std::span(plan.node.claims).subspan(known))
    count_time(stray, {}, snapshot, plan);

  plan.node.cpus = {snapshot.host.drained ? 0.0 : usable_cpus(snapshot)};
  plan.node.memory = usable_memory(snapshot);
  plan.node.seen = snapshot.now;
  resume(plan);
  return plan;
}

std::vector<SteeringDeadline> steer(const Snapshot& snapshot, std::vector<Task>& tasks,
                                    NodePlan& plan) {
  std::vector<SteeringDeadline> orders;
  const bool steering = plan.node.has_suspended();
  const TimePoint urgent =
      later(snapshot.now, 0.95 * std::max(least_client_margin, snapshot.computing.buffer_min));
  const TimePoint idle = later(snapshot.now, far_off);
  for (const Claim& claim : plan.node.claims) {
    const HeldTask* held = held_for(claim, snapshot);
    if (held != nullptr && claim.is_suspended()) protect_from_timeout(claim, *held, snapshot, plan);
    const TimePoint wanted = claim.is_suspended() ? idle : urgent;

    if (const auto task =
            std::ranges::find(tasks, claim.result, [](const Task& one) { return one.job.result; });
        task != tasks.end()) {
      if (steering) task->steering_deadline = wanted;
      continue;
    }
    if (claim.state == Claim::State::aborted || !is_listed(claim, snapshot)) continue;

    // The request echoes the deadlines, so a lost reply shows and is made up for.
    const QueuedTask* echo = echo_of(claim, snapshot.request);
    if (steering) {
      const bool in_force =
          echo != nullptr && (claim.is_suspended() ? echo->deadline - snapshot.now > far_off / 2
                                                   : echo->deadline == urgent);
      if (!in_force) orders.push_back({claim.name, wanted});
    } else if (echo != nullptr && held != nullptr &&
               echo->deadline != true_deadline(*held, snapshot, plan)) {
      orders.push_back({claim.name, true_deadline(*held, snapshot, plan)});
    }
  }
  return orders;
}

std::vector<SteeringDeadline> unsteer(const Snapshot& snapshot) {
  std::vector<SteeringDeadline> orders;
  for (const HeldTask& task : snapshot.held) {
    const QueuedTask* echo = echo_of({.name = task.name}, snapshot.request);
    const TimePoint deadline = true_deadline(task, snapshot, {});
    if (echo != nullptr && echo->deadline != deadline) orders.push_back({task.name, deadline});
  }
  return orders;
}

}  // namespace allot::policy
