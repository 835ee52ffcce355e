#include "project/reservations/bookings.h"

#include "config/reservations/calendar.h"
#include "db/allot/nodes.h"
#include "policy/reservations/capacity_ledger.h"
#include "policy/reservations/placement.h"

namespace allot::project {

std::vector<Booking> read_bookings(db::Connection& connection,
                                   const DedicatedHosts& dedicated_hosts, TimePoint now) {
  const std::vector<Occurrence> occurrences = config::occurrences(dedicated_hosts, now);
  std::vector<Node> nodes = db::load_all_nodes(connection);
  policy::place(dedicated_hosts, occurrences, nodes, now);

  std::vector<Booking> bookings;
  for (const Occurrence& occurrence : occurrences) {
    const StandingReservation& reservation = *occurrence.reservation;
    Booking& booking = bookings.emplace_back(Booking{occurrence});
    for (const Node& node : nodes) {
      const Hold* hold = policy::hold_of(node, occurrence);
      if (hold == nullptr || hold->held() == 0 || !node.is_live(dedicated_hosts, now)) continue;
      Hold& part = booking.parts.emplace_back(Booking::Part{node, *hold}).hold;
      part.cpus = part.cpus * (1.0 * part.held() / part.tasks);
      part.memory = part.memory * (1.0 * part.held() / part.tasks);
      booking.held += hold->held();
    }
    // Without a count it wants something of each host on its list.
    const auto hosts_lacking =
        static_cast<int>(std::ssize(reservation.hosts) - std::ssize(booking.parts));
    booking.wanted = reservation.tasks > 0
                         ? reservation.tasks
                         : booking.held + (hosts_lacking * reservation.least_per_host);
  }
  return bookings;
}

std::vector<std::string> tasks_of(const Booking::Part& part, Claim::State state,
                                  const DedicatedHosts& dedicated_hosts, TimePoint now) {
  const policy::CapacityLedger ledger(dedicated_hosts, part.node, now);
  std::vector<std::string> names;
  for (const Claim& claim : part.node.claims) {
    if (claim.state == state && ledger.end_of(claim) > part.hold.start) names.push_back(claim.name);
  }
  return names;
}

}  // namespace allot::project
