#include "web/pages/timeline.h"

#include "base/format.h"
#include "config/reservations/calendar.h"
#include "project/reservations/bookings.h"

namespace allot::web {
namespace {

constexpr Seconds longest_timeline = 14 * one_day;

std::string what_it_holds(const project::Booking& booking, const DedicatedHosts& dedicated_hosts,
                          TimePoint now) {
  std::string text = fmt::format("{} of {} on {}", booking.held, counted(booking.wanted, "task"),
                                 counted(static_cast<double>(booking.parts.size()), "host"));
  for (const auto& [state, word] : project::shown_states) {
    std::size_t count = 0;
    for (const project::Booking::Part& part : booking.parts)
      count += project::tasks_of(part, state, dedicated_hosts, now).size();
    if (count > 0) text += fmt::format(", {} {}", count, word);
  }
  return text;
}

}  // namespace

Json reservation_timeline(db::Connection& connection, const DedicatedHosts& dedicated_hosts,
                          TimePoint now) {
  const std::vector<project::Booking> bookings =
      project::read_bookings(connection, dedicated_hosts, now);
  Seconds span = one_day;
  for (const project::Booking& booking : bookings) {
    if (booking.occurrence.end != config::end_of_time)
      span = std::clamp<Seconds>(booking.occurrence.end - now, span, longest_timeline);
  }
  const auto percent = [&](TimePoint time) {
    return std::clamp(100 * ((time - now) / span), 0.0, 100.0);
  };

  Json rows;
  for (const StandingReservation& reservation : dedicated_hosts.reservations) {
    Json bars;
    std::string first;
    for (const project::Booking& booking : bookings) {
      const Occurrence& occurrence = booking.occurrence;
      if (occurrence.reservation != &reservation) continue;
      const std::string about = fmt::format(
          "{}: {}",
          occurrence.start <= now ? "Now" : config::local_time(dedicated_hosts, occurrence.start),
          what_it_holds(booking, dedicated_hosts, now));
      if (first.empty()) first = about;
      bars.push_back(
          {{"colour", booking.is_partial() ? "amber" : "teal"},
           {"left", fmt::format("{:.2f}", percent(occurrence.start))},
           {"width", fmt::format("{:.2f}", percent(occurrence.end) - percent(occurrence.start))},
           {"about", about}});
    }
    rows.push_back({{"name", reservation.name}, {"first", first}, {"bars", bars}});
  }
  return {{"rows", rows},
          {"from", config::local_time(dedicated_hosts, now)},
          {"until", config::local_time(dedicated_hosts, later(now, span))}};
}

}  // namespace allot::web
