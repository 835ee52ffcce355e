#pragma once

#include <string>
#include <vector>

#include "context/request_context.h"

namespace allot::observe {

struct Excuse {
  Reason reason{};
  std::string text;

  friend bool operator==(const Excuse&, const Excuse&) = default;
};

// Why the plan has no task, in the volunteer's terms and the closest reason first. None if it has a
// task, or if nothing stood in the way of a host that asked for none.
[[nodiscard]] std::vector<Excuse> excuses(const Plan& plan, const Request& request);

// Completes the call's reply with what the volunteer is told, and when to come back.
void add_messages(RequestContext& call);

// Ends an empty reply with the address of the host's last decisions, if the project shows them.
void add_owner_link(RequestContext& call, const Account& account);

// The reply for when nothing could be done. The client keeps its reports and all its state.
[[nodiscard]] Reply unavailable(const config::Project* project, std::string message);

// Hosts are told to come back at different times, so that they do not come back together.
[[nodiscard]] Reply overloaded(const config::Project& project, std::uint64_t seed);

}  // namespace allot::observe
