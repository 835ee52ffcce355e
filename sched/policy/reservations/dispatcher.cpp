#include "policy/reservations/dispatcher.h"

#include <cmath>

#include "policy/reservations/access.h"
#include "policy/reservations/capacity_ledger.h"

namespace allot::policy {
namespace {

// How well the node's last claim sits there. Nothing if it does not fit.
std::optional<Affinity> best_affinity(const DedicatedHosts& dedicated_hosts, const Node& node,
                                      TimePoint now) {
  const CapacityLedger ledger(dedicated_hosts, node, now);
  for (const Affinity least : {Affinity::preferred, Affinity::neutral, Affinity::last_resort}) {
    if (ledger.last_fits(least)) return least;
  }
  return std::nullopt;
}

}  // namespace

Dispatcher::Dispatcher(const Snapshot& snapshot, NodePlan& plan)
    : snapshot_(snapshot),
      dedicated_hosts_(*snapshot.catalog.dedicated_hosts),
      plan_(plan),
      rivals_(snapshot.rivals) {}

std::vector<Demand> Dispatcher::demands() const {
  std::vector<Demand> demands = snapshot_.request.demands;
  for (Demand& demand : demands) demand = {.instances = demand.instances};
  demands[cpu_resource].instances = plan_.node.cpus;
  return demands;
}

Claim Dispatcher::claim_for(const Task& task, const Candidate& candidate) const {
  const bool on_cpus =
      candidate.usage.resource == cpu_resource && !candidate.app->non_cpu_intensive;
  Claim claim{.result = task.job.result,
              .credentials = credentials_of(task.job, snapshot_.catalog),
              .priority = rank_of(task.job, snapshot_.now),
              .cpus = {on_cpus ? candidate.usage.cpus.value : 0},
              .memory = task.memory,
              .can_yield = on_cpus,
              .remaining = task.duration};
  // As in the client, the part of a CPU that feeds a GPU displaces nothing.
  if (candidate.usage.resource != cpu_resource)
    claim.cpus = {std::floor(candidate.usage.cpus.value)};

  const JobClass job_class = dedicated_hosts_.job_class(claim.credentials.job_class);
  if (job_class.wall_limit + job_class.overrun > Seconds{}) {
    const Seconds clients_limit = task.unscaled * (task.bound / task.estimate);
    claim.allowed = (job_class.wall_limit > Seconds{} ? job_class.wall_limit : clients_limit) +
                    job_class.overrun;
    claim.remaining = std::min(claim.remaining, claim.allowed);
  }
  return claim;
}

bool Dispatcher::is_preemptor(const Claim& claim) const {
  const auto is_owned = [&](const Hold& hold) {
    const StandingReservation* reservation = dedicated_hosts_.reservation(hold.reservation);
    return hold.covers(snapshot_.now) && reservation != nullptr && reservation->owner_preempts &&
           reservation->owner && matches(*reservation->owner, claim.credentials, dedicated_hosts_);
  };
  return claim.can_yield && (dedicated_hosts_.job_class(claim.credentials.job_class).preemptor ||
                             std::ranges::any_of(plan_.node.holds, is_owned));
}

// The lowest priority first, and then the one that has done least.
Dispatcher::Victims Dispatcher::preemptible() const {
  const std::vector<Claim>& claims = plan_.node.claims;
  Victims found;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = claims[i];
    const bool just_resumed = std::ranges::count(plan_.moves, claim.result, &Move::result) > 0;
    if (claim.state == Claim::State::running && claim.can_yield && !claim.borrower &&
        !just_resumed && claim.preemptions < dedicated_hosts_.most_preemptions &&
        dedicated_hosts_.job_class(claim.credentials.job_class).preemptee) {
      found.push_back(i);
    }
  }
  std::ranges::stable_sort(
      found, {}, [&](std::size_t i) { return std::pair(claims[i].priority, claims[i].ran); });
  return found;
}

Node Dispatcher::with(Claim claim, const Victims& victims) const {
  const bool suspends = dedicated_hosts_.preemption == Preemption::suspend;
  Node node = plan_.node;
  for (const std::size_t victim : victims) {
    node.claims[victim].state = suspends ? Claim::State::suspended : Claim::State::aborted;
    ++node.claims[victim].preemptions;
  }
  claim.borrower = suspends && !victims.empty();
  node.claims.push_back(std::move(claim));
  return node;
}

// CPUs that are idle beside a suspended task are waiting for the rest of what it needs.
bool Dispatcher::fits(const Claim& claim, const Victims& victims) const {
  if (plan_.node.has_suspended()) {
    double freed = 0;
    for (const std::size_t victim : victims) freed += plan_.node.claims[victim].cpus.value;
    if (claim.cpus.value > freed + negligible) return false;
  }
  const Node node = with(claim, victims);
  const CapacityLedger ledger(dedicated_hosts_, node, snapshot_.now);
  return ledger.last_fits() && ledger.overrun_by_last_loan() == nullptr;
}

Verdict Dispatcher::check_delay(const Claim& claim, const Victims& victims) const {
  const Node node = with(claim, victims);
  const Hold* hold = CapacityLedger(dedicated_hosts_, node, snapshot_.now).overrun_by_last_loan();
  const StandingReservation* reservation =
      hold != nullptr ? dedicated_hosts_.reservation(hold->reservation) : nullptr;
  if (reservation == nullptr) return std::nullopt;
  return Refusal{.reason = Reason::victim_late,
                 .found = claim.remaining.count(),
                 .reservation = reservation->name};
}

Refusal Dispatcher::why_not(const Claim& claim, const Victims& victims) const {
  const Node node = with(claim, victims);
  if (victims.empty() && plan_.node.has_suspended() && claim.cpus.value > 0)
    return {Reason::cpus_promised};
  if (const double idle = node.idle_cpus().value; idle < -negligible) {
    return {Reason::cpus_taken, claim.cpus.value, std::max(0.0, plan_.node.idle_cpus().value)};
  }
  Bytes free = node.memory;
  for (const Claim& other : node.claims)
    free -= other.state == Claim::State::aborted ? Bytes{} : other.memory;
  if (free.value < 0)
    return {Reason::memory_taken, claim.memory.value,
            std::max(0.0, free.value + claim.memory.value)};

  const CapacityLedger ledger(dedicated_hosts_, node, snapshot_.now);
  const auto blame = [&](const Hold& hold) {
    return std::tuple(hold.start >= ledger.end_of(claim), ledger.admits(hold, claim), hold.start);
  };
  const auto hold = std::ranges::min_element(node.holds, {}, blame);
  const StandingReservation* reservation =
      hold != node.holds.end() ? dedicated_hosts_.reservation(hold->reservation) : nullptr;
  if (reservation == nullptr) return {Reason::cpus_promised};
  return {.reason = Reason::reserved,
          .needed = std::max<Seconds>(hold->start - snapshot_.now, {}).count(),
          .found = claim.remaining.count(),
          .reservation = reservation->name};
}

std::variant<Dispatcher::Victims, Refusal> Dispatcher::find_room(const Claim& claim,
                                                                 Resource resource) const {
  const Instances most = dedicated_hosts_.job_class(claim.credentials.job_class).most_cpus;
  if (most.value > 0 && claim.cpus > most)
    return Refusal{Reason::class_limit, claim.cpus.value, most.value};
  const bool preemptor = is_preemptor(claim);
  if (fits(claim, {})) {
    const bool needs_asking = claim.can_yield && !preemptor;
    if (needs_asking && !snapshot_.request.demands[resource].open())
      return Refusal{Reason::not_asked};
    return Victims{};
  }
  if (!preemptor) return why_not(claim, {});

  const Victims all = preemptible();
  Victims in_time = all;
  std::erase_if(in_time, [&](std::size_t i) { return check_delay(claim, {i}).has_value(); });
  Victims victims = in_time;
  std::erase_if(victims,
                [&](std::size_t i) { return plan_.node.claims[i].priority >= claim.priority; });
  // Each may be able to wait, and not all of them.
  while (victims.size() > 1 && check_delay(claim, victims)) victims.pop_back();
  if (!fits(claim, victims)) {
    if (!fits(claim, in_time)) return check_delay(claim, all).value_or(why_not(claim, all));
    return Refusal{Reason::outranked,
                   static_cast<double>(plan_.node.claims[in_time[victims.size()]].priority),
                   static_cast<double>(claim.priority)};
  }
  // Each is spared if the rest are enough, the most deserving first.
  for (std::size_t i = victims.size(); i-- > 0;) {
    Victims fewer = victims;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (fits(claim, fewer)) victims = std::move(fewer);
  }
  // The client would go on running a suspended task on CPUs that are idle for a reservation's sake.
  const Node node = with(claim, victims);
  const auto would_run = [&](const Claim& other) {
    return other.is_suspended() && other.cpus <= node.idle_cpus();
  };
  if (std::ranges::any_of(node.claims, would_run)) return why_not(claim, {});
  return victims;
}

Verdict Dispatcher::check(const Task& task, const Candidate& candidate) const {
  const auto room = find_room(claim_for(task, candidate), candidate.usage.resource);
  const auto* refusal = std::get_if<Refusal>(&room);
  return refusal != nullptr ? Verdict{*refusal} : std::nullopt;
}

bool Dispatcher::outranks(const Task& task, const Candidate& candidate, const Task& other,
                          const Candidate& others_candidate) const {
  const Claim claim = claim_for(task, candidate);
  if (!is_preemptor(claim)) return false;
  const Claim rival = claim_for(other, others_candidate);
  return !is_preemptor(rival) ||
         (rival.priority < claim.priority &&
          dedicated_hosts_.job_class(rival.credentials.job_class).preemptee);
}

// Any host with room is better than one that would have to preempt.
Verdict Dispatcher::leave_for_a_better_host(const Task& task, const Candidate& candidate) {
  const Claim claim = claim_for(task, candidate);
  if (rivals_.empty() || !claim.can_yield) return std::nullopt;
  std::optional<Affinity> here;
  if (fits(claim, {})) here = best_affinity(dedicated_hosts_, with(claim, {}), snapshot_.now);

  for (Node& rival : rivals_) {
    if (left_.contains(claim.result)) break;
    if (claim.result <= rival.offered_up_to) continue;
    rival.claims.push_back(claim);
    if (best_affinity(dedicated_hosts_, rival, snapshot_.now) > here) {
      left_[claim.result] = rival.host;
    } else {
      rival.claims.pop_back();
    }
  }
  const auto kept = left_.find(claim.result);
  if (kept == left_.end()) return std::nullopt;
  return Refusal{Reason::kept_for_other_host, static_cast<double>(number(kept->second))};
}

void Dispatcher::start(Task& task, const Candidate& candidate) {
  const Claim claim = claim_for(task, candidate);
  const auto victims = std::get<Victims>(find_room(claim, candidate.usage.resource));
  for (const std::size_t victim : victims) {
    plan_.moves.push_back({dedicated_hosts_.preemption == Preemption::suspend
                               ? Move::Sort::suspended
                               : Move::Sort::requeued,
                           plan_.node.claims[victim].result});
  }
  plan_.node = with(claim, victims);
  task.bound = std::max(task.bound, task.estimate * (claim.allowed / task.unscaled));
}

}  // namespace allot::policy
