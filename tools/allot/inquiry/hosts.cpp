// `allot hosts` and `allot host`.
#include "diagnose/hosts.h"

#include <stdexcept>

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "cli/output.h"
#include "db/allot/host_control.h"
#include "inquiry/commands.h"
#include "inquiry/table.h"
#include "project/catalog.h"

namespace allot::inquiry {
namespace {

cli::Json json_of_host(const diagnose::HostState& host) {
  return {{"id", number(host.id)},
          {"name", host.name},
          {"user", number(host.user)},
          {"last_contact", number(host.last_contact)},
          {"in_progress", host.in_progress},
          {"valid", host.valid},
          {"invalid", host.invalid},
          {"errors", host.errors},
          {"failing", host.failing != Failing::no},
          {"silent", host.silent},
          {"blocked", host.blocked},
          {"drained", host.drained}};
}

Table::Row row_of_host(const diagnose::HostState& host) {
  return {std::to_string(number(host.id)),
          host.name,
          host.owner,
          short_time(std::max<Seconds>(current_time() - host.last_contact, {})) + " ago",
          std::to_string(host.in_progress),
          std::to_string(host.valid),
          std::to_string(host.invalid),
          std::to_string(host.errors),
          fmt::to_string(fmt::join(host.marks(), ", "))};
}

std::string_view state_after(HostChange change) {
  switch (change) {
    case HostChange::block:
      return "is blocked, and its owner is told so at its next call";
    case HostChange::restore:
      return "gets work again from its next call. If it was blocked, that may take a day, unless "
             "its owner chooses Update";
    default:
      return "gets no more tasks";
  }
}

}  // namespace

void list_hosts(const cli::Context& context, const HostQuery& query) {
  cli::Session session(context);
  db::Connection& connection = session.connection;
  const Catalog catalog = project::read_catalog(connection, session.project);
  db::HostSearch search{.name = query.name};
  if (!query.email.empty()) search.user = cli::account_of(connection, query.email).id;
  Table table({"Id", "Name", "Owner", "Last seen", "Tasks", "Valid", "Invalid", "Errors", "State"});
  cli::Json list = cli::Json::array();
  for (auto some = db::find_hosts(connection, search); !some.empty();
       some = db::find_hosts(connection, search)) {
    search.after = some.back().id;
    for (const diagnose::HostState& host :
         diagnose::states_of(connection, session.project, catalog, some, 0)) {
      if ((query.failing && host.failing == Failing::no) || (query.silent && !host.silent))
        continue;
      list.push_back(json_of_host(host));
      table.add(row_of_host(host));
    }
  }
  cli::print(
      context, {{"hosts", list}},
      list.empty()
          ? "No such host."
          : std::string(trim(table.text(counted(static_cast<double>(list.size()), "host")))));
}

void change_host(const cli::Context& context, HostId id, HostChange change) {
  cli::Session session(context);
  db::Connection& connection = session.connection;
  db::Transaction transaction(connection);
  const auto host = db::lock_host(connection, id);
  if (!host || host->user == UserId{})
    throw std::runtime_error(
        fmt::format("there is no host {}; `allot hosts` lists them", number(id)));
  const bool restores = change == HostChange::restore;
  if (change == HostChange::block || (restores && host->banned))
    db::set_blocked(connection, id, !restores);
  if (change != HostChange::block) db::set_drained(connection, id, !restores);
  const std::size_t tasks = restores || change == HostChange::wind_down
                                ? 0
                                : db::take_back_tasks(connection, id, current_time());
  transaction.commit();

  std::string text = fmt::format("Host {} {}.", number(id), state_after(change));
  if (tasks > 0)
    text += fmt::format(" Its {} will run elsewhere.", counted(static_cast<double>(tasks), "task"));
  if (!restores) text += fmt::format(" `allot host unblock {}` undoes that.", number(id));
  cli::print(context, {{"id", number(id)}, {"tasks_taken_back", tasks}}, text);
}

}  // namespace allot::inquiry
