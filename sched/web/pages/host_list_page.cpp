#include "web/pages/host_list_page.h"

#include "base/format.h"
#include "base/text.h"
#include "db/batches/job_records.h"
#include "db/reports/history.h"
#include "diagnose/hosts.h"
#include "observe/messages/wording.h"
#include "project/batches/causes.h"

namespace allot::web {
namespace {

constexpr std::size_t hosts_per_page = 25;

db::HostSearch search_for(const View& view) {
  db::HostSearch search{
      .name = std::string(trim(view.text("name"))),
      .failing = view.text("hosts") == "failing" ? Failing::dealt_with : Failing::no,
      .silent = view.text("hosts") == "silent",
      .after = HostId{view.id("after")},
      .most = hosts_per_page + 1};
  if (const std::string reason = view.text("reason"); !reason.empty()) {
    search.ids = db::hosts_refused_for(view.connection, reason,
                                       view.now - std::chrono::hours{view.range->hours});
  }
  return search;
}

}  // namespace

Json host_rows(const View& view, std::vector<db::HostLine> hosts) {
  Json rows = Json::array();
  for (const diagnose::HostState& host :
       diagnose::states_of(view.connection, view.project, view.catalog, std::move(hosts))) {
    Json marks = Json::array();
    for (const std::string_view mark : host.marks())
      marks.push_back(
          {{"text", mark}, {"colour", mark == "failing" || mark == "blocked" ? "red" : "amber"}});
    rows.push_back(
        {{"id", number(host.id)},
         {"name", host.name.empty() ? "unnamed" : host.name},
         {"owner", host.owner},
         {"marks", marks},
         {"age", short_time(std::max<Seconds>(view.now - host.last_contact, {}))},
         {"in_progress", count_text(host.in_progress)},
         {"valid", count_text(host.valid)},
         {"invalid", count_text(host.invalid)},
         {"errors", count_text(host.errors)},
         {"cause", host.failing == Failing::no ? ""
                                               : project::cause_of(db::attempt_with_id(
                                                     view.connection, host.last_failure))}});
  }
  return rows;
}

http::Response host_list_page(const View& view) {
  db::HostSearch search = search_for(view);
  std::vector<db::HostLine> hosts = db::find_hosts(view.connection, search);
  const bool has_more = hosts.size() > hosts_per_page;
  hosts.resize(std::min(hosts.size(), hosts_per_page));
  const std::string next =
      has_more ? view.with({{"after", std::to_string(number(hosts.back().id))}}) : "";
  // A number may be a part of a name, or an id.
  if (const HostId id{view.id("name")}; to_number(search.name) && search.after == HostId{} &&
                                        std::ranges::count(hosts, id, &db::HostLine::id) == 0) {
    std::ranges::move(db::find_hosts(view.connection, {.ids = std::set{id}}),
                      std::inserter(hosts, hosts.begin()));
  }

  Json filters;
  const std::string reason = view.text("reason");
  for (const auto& [value, name] :
       {std::pair("", "All"), std::pair("failing", "Failing"), std::pair("silent", "Silent")})
    filters.push_back({{"value", value},
                       {"label", name},
                       {"current", reason.empty() && view.text("hosts") == value}});
  return view.page("Hosts of " + view.project.options.long_name, "host_list_html",
                   {{"filters", filters},
                    {"filter", view.text("hosts")},
                    {"reason", reason},
                    {"reason_title", observe::title_of(reason)},
                    {"period", view.range->name},
                    {"sought", search.name},
                    {"tasks_counted", short_count(diagnose::tasks_looked_at)},
                    {"rows", host_rows(view, std::move(hosts))},
                    {"first", search.after != HostId{} ? view.with({{"after", ""}}) : ""},
                    {"next", next}});
}

}  // namespace allot::web
