#pragma once

#include <cstdint>
#include <string>

#include "base/log.h"
#include "context/request_context.h"

namespace allot::observe {

// What the log and the pages call the request that was decided with this seed.
[[nodiscard]] std::string request_id(std::uint64_t seed);

// The project's, or everything for a host or user that it watches.
[[nodiscard]] config::LogOptions log_options_for(const RequestContext& call);

// Tells what was decided for a call and why, in as much detail as those options ask for.
void log_decision(const RequestContext& call, LogBlock& log);

// A served call's [version] and [send] lines, in a few kilobytes at most, whatever the options.
// They hold no address or key.
[[nodiscard]] std::string story_of(const RequestContext& call);

}  // namespace allot::observe
