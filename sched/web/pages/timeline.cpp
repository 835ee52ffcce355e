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

Html reservation_timeline(db::Connection& connection, const DedicatedHosts& dedicated_hosts,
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

  Html rows;
  for (const StandingReservation& reservation : dedicated_hosts.reservations) {
    Html bars;
    std::string first;
    for (const project::Booking& booking : bookings) {
      const Occurrence& occurrence = booking.occurrence;
      if (occurrence.reservation != &reservation) continue;
      const std::string about = fmt::format(
          "{}: {}",
          occurrence.start <= now ? "Now" : config::local_time(dedicated_hosts, occurrence.start),
          what_it_holds(booking, dedicated_hosts, now));
      if (first.empty()) first = about;
      bars += Html("<i class='{}' style='left:{:.2f}%;width:{:.2f}%' title='{}'></i>",
                   booking.is_partial() ? "amber" : "teal", percent(occurrence.start),
                   percent(occurrence.end) - percent(occurrence.start), about);
    }
    rows += Html(
        "<div class='reason'><p><b>{}</b><span>{}</span></p><div class='meter "
        "timeline'>{}</div></div>\n",
        reservation.name, first.empty() ? "Not booked in this time" : first, bars);
  }
  if (rows.empty())
    return card("Reservations", "Of the dedicated hosts.", nothing("reservations.cfg has none."),
                "wide");
  rows += Html(
      "<div class='reason'><p><small>{}</small><small>{}</small></p></div>"
      "<p class='legend'><span><i class='teal'></i>Filled</span><span><i "
      "class='amber'></i>Partial</span></p>",
      config::local_time(dedicated_hosts, now),
      config::local_time(dedicated_hosts, later(now, span)));
  return card("Reservations", "Each occurrence that is booked, in the project's time zone.", rows,
              "wide");
}

}  // namespace allot::web
