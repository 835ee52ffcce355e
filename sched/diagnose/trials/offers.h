// Offering one job to the hosts that have called last, in dry runs.
#pragma once

#include <map>
#include <string>

#include "diagnose/trials/trial.h"

namespace allot::diagnose {

struct HostGroup {
  int hosts = 0;
  HostId example{};  // The one that called last.
  std::string outcome;
  bool will_take_it = false;  // Now, or once something has passed by itself.
};

// By the reason for which they would refuse it. That is empty for those that would take it.
using Answers = std::map<std::string, HostGroup>;

struct Round {
  std::size_t hosts = 0;
  std::uint64_t seed = 1;
  bool until_taken = false;
};

// Hosts that are long past their time to call are left out.
[[nodiscard]] Answers offer_to_hosts(db::Connection& connection, const SendableResult& job,
                                     const Changes& changes, const Round& round);

[[nodiscard]] int hosts_in(const Answers& answers);

// Of those that will take it, if there are any. `answers` must not be empty.
[[nodiscard]] const Answers::value_type& commonest(const Answers& answers);

}  // namespace allot::diagnose
