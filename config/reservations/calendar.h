// Standing reservations in the project's time zone.
#pragma once

#include <string>
#include <vector>

#include "model/reservations/dedicated_hosts.h"

namespace allot::config {

[[nodiscard]] bool is_time_zone(const std::string& name);

// The windows that are booked and have not ended, by reservation and then by time. They follow the
// local clock: a time that it skips means the moment of the skip, and one that it repeats the
// first.
[[nodiscard]] std::vector<Occurrence> occurrences(const DedicatedHosts& dedicated_hosts,
                                                  TimePoint now);

// "Mon 2026-03-02 08:00"
[[nodiscard]] std::string local_time(const DedicatedHosts& dedicated_hosts, TimePoint time);

// The end of an occurrence that has none. It starts at time 0.
inline constexpr TimePoint end_of_time{std::chrono::seconds{std::int64_t{1} << 33U}};

}  // namespace allot::config
