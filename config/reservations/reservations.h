// reservations.cfg. docs/how-to/reservations.md describes it.
#pragma once

#include <map>
#include <string>

#include "config/source_file.h"
#include "model/reservations/dedicated_hosts.h"

namespace allot::config {

inline constexpr const char* reservations_file = "reservations.cfg";

struct ReservationsFile {
  std::string text;
  DedicatedHosts dedicated_hosts;  // Not to be used if there are faults.
  Faults faults;
  Faults doubts;  // What is allowed, and probably a slip.

  // What only the database can confirm, with the first line that names each.
  std::map<HostId, int> hosts;
  std::map<std::string, int> apps;  // Classes that no CLASSCFG defines.
  std::map<UserId, int> users;
  std::map<std::string, int> reservations;
  int poll_interval_line = 0;
};

[[nodiscard]] ReservationsFile read_reservations(std::string text);

}  // namespace allot::config
