#include "policy/reservations/placement.h"

#include <limits>
#include <tuple>
#include <utility>

#include "policy/reservations/access.h"
#include "policy/reservations/capacity_ledger.h"

namespace allot::policy {
namespace {

bool is_part_of(const Hold& hold, const Occurrence& occurrence) {
  return hold.start == occurrence.start && hold.end == occurrence.end &&
         hold.reservation == occurrence.reservation->name;
}

Hold sized(const Occurrence& occurrence, const Node& node, int tasks) {
  const StandingReservation& reservation = *occurrence.reservation;
  const Instances each = reservation.task_cpus.value > 0 ? reservation.task_cpus : node.cpus;
  return {reservation.name, occurrence.start,
          occurrence.end,   tasks,
          each * tasks,     reservation.task_memory * tasks};
}

class Placer {
 public:
  Placer(const DedicatedHosts& dedicated_hosts, std::span<const Occurrence> occurrences,
         std::span<Node> nodes, TimePoint now)
      : dedicated_hosts_(dedicated_hosts), occurrences_(occurrences), nodes_(nodes), now_(now) {
    for (const Occurrence& occurrence : occurrences) {
      const int wanted = occurrence.reservation->tasks;
      missing_.push_back(wanted > 0 ? wanted : std::numeric_limits<int>::max());
    }
  }

  void run() && {
    std::vector<Former> formers = release_all();
    std::ranges::stable_partition(formers, &Former::pinned);
    std::erase_if(formers, [&](const Former& former) {
      const bool fixed = former.pinned || !occurrences_[former.occurrence].reservation->floats;
      return take(former.occurrence, *former.node, former.tasks, fixed);
    });
    for (std::size_t occurrence = 0; occurrence < occurrences_.size(); ++occurrence) {
      fill(occurrence);
      // With nowhere else to go it waits for the task to end, and keeps others off meanwhile.
      for (const Former& former : formers) {
        if (former.occurrence == occurrence) take(occurrence, *former.node, former.tasks, true);
      }
    }
    for (std::size_t occurrence = 0; occurrence < occurrences_.size(); ++occurrence)
      queue_up(occurrence);
  }

 private:
  struct Former {
    std::size_t occurrence = 0;
    Node* node = nullptr;
    int tasks = 0;
    bool pinned = false;  // By a suspended task that it admits.
  };

  // Returns the holds that might be taken again.
  std::vector<Former> release_all() {
    std::vector<Former> formers;
    for (Node& node : nodes_) {
      for (const Hold& hold : std::exchange(node.holds, {})) {
        const auto found = std::ranges::find_if(
            occurrences_, [&](const Occurrence& one) { return is_part_of(hold, one); });
        if (found == occurrences_.end() || !dedicated_hosts_.hosts.contains(node.host) ||
            (found->reservation->floats && !node.is_live(dedicated_hosts_, now_))) {
          continue;
        }
        const bool pinned = std::ranges::any_of(node.claims, [&](const Claim& claim) {
          return claim.is_suspended() &&
                 affinity_of(*found->reservation, claim.credentials, dedicated_hosts_);
        });
        const auto index = static_cast<std::size_t>(found - occurrences_.begin());
        if (hold.held() > 0) formers.push_back({index, &node, hold.held(), pinned});
        if (hold.awaited > 0) awaited_.emplace(index, node.host);
      }
    }
    return formers;
  }

  // The hosts that it has been waiting for come first, then those that the reservation has at other
  // times, then the idlest.
  [[nodiscard]] std::vector<Node*> choices_for(std::size_t index) const {
    if (missing_[index] == 0) return {};
    const StandingReservation& reservation = *occurrences_[index].reservation;
    std::vector<std::tuple<bool, bool, double, HostId, Node*>> ranked;
    for (Node& node : nodes_) {
      if (!node.is_live(dedicated_hosts_, now_) ||
          (!reservation.hosts.empty() && !reservation.hosts.contains(node.host)))
        continue;
      const bool familiar =
          std::ranges::count(node.holds, reservation.name, &Hold::reservation) > 0;
      ranked.emplace_back(!awaited_.contains({index, node.host}), !familiar,
                          -node.idle_cpus().value, node.host, &node);
    }
    std::ranges::sort(ranked);
    std::vector<Node*> nodes;
    nodes.reserve(ranked.size());
    for (const auto& entry : ranked) nodes.push_back(std::get<Node*>(entry));
    return nodes;
  }

  void fill(std::size_t index) {
    for (Node* node : choices_for(index)) {
      if (missing_[index] > 0) take(index, *node, std::numeric_limits<int>::max(), false);
    }
  }

  // Otherwise each CPU of a busy host would go to the next job before the reservation could have
  // it.
  void queue_up(std::size_t index) {
    for (Node* node : choices_for(index)) {
      const int missing = missing_[index];
      if (missing > 0) take(index, *node, std::numeric_limits<int>::max(), true);
      for (Hold& hold : node->holds) {
        if (is_part_of(hold, occurrences_[index])) hold.awaited = missing - missing_[index];
      }
    }
  }

  // The tasks that fit beside the node's other holds, and beside the claims that it does not admit.
  [[nodiscard]] int room_for(const Occurrence& occurrence, const Node& node,
                             bool despite_claims) const {
    if (node.cpus.value <= 0) return 0;  // It is being drained.
    const TimePoint from = std::max(now_, occurrence.start);
    Instances cpus = node.cpus;
    Bytes memory = node.memory;
    for (const Hold& other : node.holds) {
      const TimePoint time = std::max(from, other.start);
      if (time >= occurrence.end) continue;
      Node rest{.cpus = node.cpus, .memory = node.memory};
      for (const Hold& hold : node.holds) {
        if (!hold.covers(time)) continue;
        rest.cpus -= hold.cpus;
        rest.memory -= hold.memory;
      }
      cpus = std::min(cpus, rest.cpus);
      memory = std::min(memory, rest.memory);
    }
    const Hold one = sized(occurrence, node, 1);
    if (!despite_claims && cpus >= one.cpus)
      cpus = std::min(cpus, node.cpus - strangers_at(from, *occurrence.reservation, node));
    const double tasks =
        std::min(cpus / one.cpus, one.memory.value > 0 ? memory / one.memory : 1e6);
    return static_cast<int>(tasks + negligible);
  }

  [[nodiscard]] Instances strangers_at(TimePoint time, const StandingReservation& reservation,
                                       const Node& node) const {
    const CapacityLedger ledger(dedicated_hosts_, node, now_);
    double cpus = 0;
    for (const Claim& claim : node.claims) {
      if (claim.is_active() && ledger.end_of(claim) > time &&
          !affinity_of(reservation, claim.credentials, dedicated_hosts_))
        cpus += claim.cpus.value;
    }
    return {cpus};
  }

  // Grows the occurrence's hold on the node towards `most` tasks. Returns whether it got there, or
  // has all that it wants.
  bool take(std::size_t index, Node& node, int most, bool despite_claims) {
    const Occurrence& occurrence = occurrences_[index];
    const StandingReservation& reservation = *occurrence.reservation;
    if (!reservation.hosts.empty() && !reservation.hosts.contains(node.host)) return true;
    const Hold* present = hold_of(node, occurrence);
    const int had = present != nullptr ? present->tasks : 0;
    const auto resize = [&](int tasks) {
      std::erase_if(node.holds, [&](const Hold& hold) { return is_part_of(hold, occurrence); });
      if (tasks > 0) node.holds.push_back(sized(occurrence, node, tasks));
    };

    resize(0);
    int& missing = missing_[index];
    int tasks =
        had + std::min({missing, most - had, room_for(occurrence, node, despite_claims) - had});
    // A remainder too small for any host would stay missing.
    const int least = reservation.least_per_host;
    if (const int rest = missing - (tasks - had);
        rest > 0 && rest < least && tasks - (least - rest) >= least)
      tasks -= least - rest;
    for (; tasks > had && tasks >= least; --tasks) {
      if (despite_claims ||
          spares_the_claims(node, sized(occurrence, node, had), sized(occurrence, node, tasks)))
        break;
    }
    if (tasks < had || tasks < least) tasks = had;
    resize(tasks);
    missing -= tasks - had;
    return tasks >= most || missing == 0;
  }

  [[nodiscard]] bool spares_the_claims(Node& node, const Hold& before, const Hold& after) const {
    if (node.claims.empty()) return true;
    node.holds.push_back(before);
    const double shortfall = CapacityLedger(dedicated_hosts_, node, now_).shortfall();
    node.holds.back() = after;
    const bool spares =
        CapacityLedger(dedicated_hosts_, node, now_).shortfall() <= shortfall + negligible;
    node.holds.pop_back();
    return spares;
  }

  const DedicatedHosts& dedicated_hosts_;
  std::span<const Occurrence> occurrences_;
  std::span<Node> nodes_;
  TimePoint now_;
  std::vector<int> missing_;                          // By occurrence.
  std::set<std::pair<std::size_t, HostId>> awaited_;  // Before this placement.
};

}  // namespace

void place(const DedicatedHosts& dedicated_hosts, std::span<const Occurrence> occurrences,
           std::span<Node> nodes, TimePoint now) {
  Placer(dedicated_hosts, occurrences, nodes, now).run();
}

const Hold* hold_of(const Node& node, const Occurrence& occurrence) {
  const auto found = std::ranges::find_if(
      node.holds, [&](const Hold& hold) { return is_part_of(hold, occurrence); });
  return found == node.holds.end() ? nullptr : &*found;
}

}  // namespace allot::policy
