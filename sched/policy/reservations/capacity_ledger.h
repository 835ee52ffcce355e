// Whether a node's tasks and reservations fit together, now and later.
#pragma once

#include "model/reservations/node.h"

namespace allot::policy {

// Amounts closer than this, in CPUs or gigabytes, are the same.
inline constexpr double negligible = 1e-6;

// Each hold is a pool for the tasks that it admits, and the rest of the node is a pool for all. A
// task may draw on several. This is checked now and whenever a hold begins, and each time twice:
// with the tasks that run, and with the suspended ones back in place of their borrowers.
class CapacityLedger {
 public:
  // `node` must outlive it.
  CapacityLedger(const DedicatedHosts& dedicated_hosts, const Node& node, TimePoint now);

  // When the claim is expected to end. One that is overdue is given another poll interval.
  [[nodiscard]] TimePoint end_of(const Claim& claim) const;

  // How much the tasks lack, summed over all those checks. Zero if everything fits.
  [[nodiscard]] double shortfall() const {
    return shortfall(node_.claims.size(), Affinity::last_resort);
  }

  // Whether the node's last claim gets all that it needs, and takes nothing that another needs. In
  // the present it draws only on pools for which it has at least that affinity.
  [[nodiscard]] bool last_fits(Affinity least = Affinity::last_resort) const;

  // A reservation into which the last claim pushes a suspended task, by borrowing its CPUs.
  [[nodiscard]] const Hold* overrun_by_last_loan() const;

  [[nodiscard]] bool admits(const Hold& hold, const Claim& claim) const;

 private:
  [[nodiscard]] TimePoint end_of_loans(std::size_t claims) const;

  // Of the first `claims`. `least` applies to the node's last.
  [[nodiscard]] double shortfall(std::size_t claims, Affinity least) const;
  [[nodiscard]] double shortfall_at(TimePoint time, std::size_t claims, Affinity least) const;

  const DedicatedHosts& dedicated_hosts_;
  const Node& node_;
  TimePoint now_;
  TimePoint loans_end_;
};

}  // namespace allot::policy
