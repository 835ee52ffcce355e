#include "policy/reservations/capacity_ledger.h"

#include <span>

#include "policy/reservations/access.h"
#include "policy/reservations/flow.h"

namespace allot::policy {
namespace {

std::optional<Affinity> affinity_in(const Hold& hold, const Claim& claim,
                                    const DedicatedHosts& dedicated_hosts) {
  const StandingReservation* reservation = dedicated_hosts.reservation(hold.reservation);
  return reservation != nullptr ? affinity_of(*reservation, claim.credentials, dedicated_hosts)
                                : Affinity::neutral;
}

// Pool 0 is what no hold has, and pool n is the nth hold.
std::vector<std::size_t> pools_for(const Claim& claim, const std::vector<const Hold*>& holds,
                                   Affinity least, const DedicatedHosts& dedicated_hosts) {
  std::vector<std::size_t> pools;
  for (std::size_t i = 0; i < holds.size(); ++i) {
    if (affinity_in(*holds[i], claim, dedicated_hosts) >= least) pools.push_back(i + 1);
  }
  if (least <= Affinity::neutral) pools.push_back(0);
  return pools;
}

// A task that has overrun into a reservation gets nothing from the pools, and still takes room.
double lack(const std::vector<double>& pools, const std::vector<Consumer>& consumers) {
  double excess = 0;
  for (const double pool : pools) excess -= pool;
  for (const Consumer& consumer : consumers) excess += consumer.need;
  return unmet_need(pools, consumers) + std::max(0.0, excess);
}

}  // namespace

CapacityLedger::CapacityLedger(const DedicatedHosts& dedicated_hosts, const Node& node,
                               TimePoint now)
    : dedicated_hosts_(dedicated_hosts),
      node_(node),
      now_(now),
      loans_end_(end_of_loans(node.claims.size())) {}

TimePoint CapacityLedger::end_of_loans(std::size_t claims) const {
  TimePoint end = now_;
  for (const Claim& claim : std::span(node_.claims).first(claims)) {
    if (claim.borrower && claim.is_active()) end = std::max(end, end_of(claim));
  }
  return end;
}

const Hold* CapacityLedger::overrun_by_last_loan() const {
  const std::size_t others = node_.claims.size() - 1;
  CapacityLedger undelayed = *this;
  undelayed.loans_end_ = end_of_loans(others);
  if (undelayed.loans_end_ == loans_end_) return nullptr;
  const auto overrun = std::ranges::find_if(node_.holds, [&](const Hold& hold) {
    return hold.start > now_ &&
           shortfall_at(hold.start, others, Affinity::last_resort) >
               undelayed.shortfall_at(hold.start, others, Affinity::last_resort) + negligible;
  });
  return overrun == node_.holds.end() ? nullptr : &*overrun;
}

TimePoint CapacityLedger::end_of(const Claim& claim) const {
  return std::max(later(claim.is_suspended() ? loans_end_ : node_.seen, claim.remaining),
                  later(now_, dedicated_hosts_.poll_interval));
}

bool CapacityLedger::admits(const Hold& hold, const Claim& claim) const {
  return affinity_in(hold, claim, dedicated_hosts_).has_value();
}

bool CapacityLedger::last_fits(Affinity least) const {
  const std::size_t all = node_.claims.size();
  return shortfall(all, least) <= shortfall(all - 1, least) + negligible;
}

double CapacityLedger::shortfall(std::size_t claims, Affinity least) const {
  std::set<TimePoint> starts;
  for (const Hold& hold : node_.holds) {
    if (hold.start > now_) starts.insert(hold.start);
  }
  double sum = shortfall_at(now_, claims, least);
  for (const TimePoint start : starts) sum += shortfall_at(start, claims, Affinity::last_resort);
  return sum;
}

double CapacityLedger::shortfall_at(TimePoint time, std::size_t claims, Affinity least) const {
  std::vector<const Hold*> holds;
  std::vector<double> cpus{node_.cpus.value};
  std::vector<double> memory{node_.memory / gigabyte};
  for (const Hold& hold : node_.holds) {
    if (!hold.covers(time)) continue;
    holds.push_back(&hold);
    cpus.push_back(hold.cpus.value);
    memory.push_back(hold.memory / gigabyte);
    cpus[0] = std::max(0.0, cpus[0] - cpus.back());
    memory[0] = std::max(0.0, memory[0] - memory.back());
  }

  std::vector<Consumer> running;
  std::vector<Consumer> restored;
  std::vector<Consumer> resident;
  for (std::size_t i = 0; i < claims; ++i) {
    const Claim& claim = node_.claims[i];
    if (claim.state == Claim::State::aborted || end_of(claim) <= time) continue;
    const bool is_last = i + 1 == node_.claims.size();
    const Consumer on_cpus{
        claim.cpus.value,
        pools_for(claim, holds, is_last ? least : Affinity::last_resort, dedicated_hosts_)};
    if (!claim.is_suspended()) running.push_back(on_cpus);
    if (!claim.borrower) restored.push_back(on_cpus);
    resident.push_back({claim.memory / gigabyte,
                        pools_for(claim, holds, Affinity::last_resort, dedicated_hosts_)});
  }
  return lack(cpus, running) + lack(cpus, restored) + lack(memory, resident);
}

}  // namespace allot::policy
