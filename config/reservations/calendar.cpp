#include "config/reservations/calendar.h"

#include <date/tz.h>

namespace allot::config {
namespace {

const date::time_zone& zone_of(const DedicatedHosts& dedicated_hosts) {
  return dedicated_hosts.time_zone.empty() ? *date::current_zone()
                                           : *date::locate_zone(dedicated_hosts.time_zone);
}

}  // namespace

bool is_time_zone(const std::string& name) {
  try {
    return date::locate_zone(name) != nullptr;
  } catch (const std::runtime_error&) {
    return false;
  }
}

std::vector<Occurrence> occurrences(const DedicatedHosts& dedicated_hosts, TimePoint now) {
  const date::time_zone& zone = zone_of(dedicated_hosts);
  const auto today = date::floor<date::days>(zone.to_local(now));
  std::vector<Occurrence> found;
  for (const StandingReservation& reservation : dedicated_hosts.reservations) {
    if (reservation.period == Period::infinity) {
      found.push_back({&reservation, {}, end_of_time});
      continue;
    }
    const bool weekly = reservation.period == Period::week;
    const date::days length{weekly ? 7 : 1};
    date::local_days first = weekly ? today - (date::weekday(today) - date::Sunday) : today;
    for (int i = 0; i < reservation.depth; ++i, first += length) {
      const std::chrono::seconds end = reservation.end.count() > 0 ? reservation.end : length;
      const Occurrence occurrence{&reservation,
                                  zone.to_sys(first + reservation.start, date::choose::earliest),
                                  zone.to_sys(first + end, date::choose::earliest)};
      if (reservation.days[date::weekday(first).c_encoding()] &&
          occurrence.end > std::max(now, occurrence.start))
        found.push_back(occurrence);
    }
  }
  return found;
}

std::string local_time(const DedicatedHosts& dedicated_hosts, TimePoint time) {
  return date::format("%a %F %R", zone_of(dedicated_hosts).to_local(time));
}

}  // namespace allot::config
