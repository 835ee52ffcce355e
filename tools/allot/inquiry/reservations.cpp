#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/output.h"
#include "config/reservations/calendar.h"
#include "db/allot/nodes.h"
#include "inquiry/commands.h"
#include "inquiry/table.h"
#include "project/catalog.h"
#include "project/reservations/bookings.h"

namespace allot::inquiry {
namespace {

class ReservationList {
 public:
  ReservationList(const DedicatedHosts& dedicated_hosts, TimePoint now)
      : dedicated_hosts_(dedicated_hosts), now_(now) {}

  void add(const project::Booking& booking) {
    const auto& [reservation, start, end] = booking.occurrence;
    const bool endless = end == config::end_of_time;
    const std::string from = endless ? "always" : config::local_time(dedicated_hosts_, start);
    cli::Json ids = cli::Json::array();
    cli::Json nodes = cli::Json::array();
    for (const project::Booking::Part& part : booking.parts) {
      ids.push_back(number(part.node.host));
      nodes.push_back(add(part, {reservation->name, from}));
    }
    std::string owner;
    if (const auto& entry = reservation->owner)
      owner = (entry->is_group ? "GROUP:" : "CLASS:") + entry->name;
    occurrences_.add({reservation->name, start <= now_ ? "active" : "ahead", from,
                      endless ? "" : config::local_time(dedicated_hosts_, end),
                      fmt::format("{} of {}{}", booking.held, booking.wanted,
                                  booking.is_partial() ? ", partial" : ""),
                      std::to_string(ids.size()), owner});
    json_.push_back({{"name", reservation->name},
                     {"start", endless ? cli::Json() : cli::Json(number(start))},
                     {"end", endless ? cli::Json() : cli::Json(number(end))},
                     {"active", start <= now_},
                     {"owner", owner},
                     {"tasks_held", booking.held},
                     {"tasks_wanted", booking.wanted},
                     {"partial", booking.is_partial()},
                     {"hosts", ids},
                     {"nodes", nodes}});
  }

  // They may lie outside every reservation.
  void add_suspended(const Node& node) {
    for (const Claim& claim : node.claims) {
      if (claim.is_suspended() && node.is_live(dedicated_hosts_, now_))
        suspended_.add({claim.name, std::to_string(number(node.host)), claim.credentials.job_class,
                        std::to_string(claim.preemptions)});
    }
  }

  void print(const cli::Context& context) const {
    const std::string text =
        occurrences_.text("Occurrences") + hosts_.text("Hosts") + suspended_.text("Suspended");
    cli::print(context, json_,
               text.empty() ? "No reservation is booked." : text.substr(1, text.size() - 2));
  }

 private:
  cli::Json add(const project::Booking::Part& part, Table::Row row) {
    const Hold& hold = part.hold;
    cli::Json json{
        {"host", number(part.node.host)}, {"cpus", hold.cpus.value}, {"memory", hold.memory.value}};
    row.insert(row.end(), {std::to_string(number(part.node.host)),
                           fmt::format("{:g} of {:g}", hold.cpus.value, part.node.cpus.value)});
    for (const auto& [state, key] : project::shown_states) {
      const std::vector<std::string> tasks = project::tasks_of(part, state, dedicated_hosts_, now_);
      json[key] = tasks;
      row.push_back(fmt::format("{}", fmt::join(tasks, " ")));
    }
    hosts_.add(std::move(row));
    return json;
  }

  const DedicatedHosts& dedicated_hosts_;
  TimePoint now_;
  Table occurrences_{{"Reservation", "State", "Start", "End", "Tasks", "Hosts", "Owner"}};
  Table hosts_{{"Reservation", "Start", "Host", "CPUs", "Running", "Suspended", "Promised"}};
  Table suspended_{{"Task", "Host", "Class", "Times"}};
  cli::Json json_ = cli::Json::array();
};

}  // namespace

void list_reservations(const cli::Context& context) {
  cli::Session session(context);
  config::Faults faults;
  const Catalog catalog = project::read_catalog(session.connection, session.project, faults);
  for (const config::Fault& fault : faults) fmt::print(stderr, "{}\n", printable(fault.text()));
  if (!catalog.dedicated_hosts) {
    if (session.project.reservations)
      throw std::runtime_error("reservations.cfg has faults, and no earlier version was sound");
    cli::print(context, cli::Json::array(), "The project has no reservations.cfg.");
    return;
  }
  const TimePoint now = current_time();
  ReservationList list(*catalog.dedicated_hosts, now);
  for (const project::Booking& booking :
       project::read_bookings(session.connection, *catalog.dedicated_hosts, now))
    list.add(booking);
  for (const Node& node : db::load_all_nodes(session.connection)) list.add_suspended(node);
  list.print(context);
}

}  // namespace allot::inquiry
