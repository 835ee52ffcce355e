// The reservations as they stand, for people to look at.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "db/core/connection.h"
#include "model/reservations/node.h"

namespace allot::project {

struct Booking {
  struct Part {
    Node node;
    Hold hold;
  };

  Occurrence occurrence;
  std::vector<Part> parts;  // On the hosts that are live.
  int held = 0;             // These two are in the reservation's tasks.
  int wanted = 0;

  [[nodiscard]] bool is_partial() const { return held < wanted; }
};

inline constexpr std::array shown_states{std::pair(Claim::State::running, "running"),
                                         std::pair(Claim::State::suspended, "suspended"),
                                         std::pair(Claim::State::promised, "promised")};

// What the next poll would make of them. Changes nothing.
[[nodiscard]] std::vector<Booking> read_bookings(db::Connection& connection,
                                                 const DedicatedHosts& dedicated_hosts,
                                                 TimePoint now);

// The tasks on the part's host that are in that state, and that the reservation has to live with.
[[nodiscard]] std::vector<std::string> tasks_of(const Booking::Part& part, Claim::State state,
                                                const DedicatedHosts& dedicated_hosts,
                                                TimePoint now);

}  // namespace allot::project
