// Offering one job to the hosts that have called last, in dry runs.
#pragma once

#include <map>
#include <string>

#include "diagnose/trial.h"

namespace allot::diagnose {

struct HostGroup {
  int hosts = 0;
  HostId example{};  // The one that called last.
  std::string outcome;
};

// By the reason for which they would refuse it. That is empty for those that would take it.
[[nodiscard]] std::map<std::string, HostGroup> offer_to_hosts(db::Connection& connection,
                                                              const SendableResult& job,
                                                              const Changes& changes,
                                                              std::size_t hosts,
                                                              std::uint64_t seed);

}  // namespace allot::diagnose
