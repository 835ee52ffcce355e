#include "web/pages/host_page.h"

#include <charconv>

#include <fmt/format.h>

#include "base/format.h"
#include "base/text.h"
#include "db/reports/inspection.h"
#include "observe/names.h"
#include "web/pages/host_list_page.h"

namespace allot::web {
namespace {

Json unless_zero(int count) { return count > 0 ? Json(count) : Json(); }

// The log knows a version by its id.
std::string with_version_names(std::string story, const Catalog& catalog) {
  constexpr std::string_view mark = "AV#";
  for (auto at = story.find(mark); at != std::string::npos; at = story.find(mark, at + 1)) {
    std::int64_t id = 0;
    const char* end =
        std::from_chars(&story[at + mark.size()], story.data() + story.size(), id).ptr;
    const auto length = static_cast<std::size_t>(end - &story[at]);
    for (const auto& [app_id, app] : catalog.apps) {
      if (const AppVersion* version = catalog.version(app_id, VersionId{id}))
        story.replace(at, length, observe::version_name(app, *version));
    }
  }
  return story;
}

Json contacts_of(db::Connection& connection, const Catalog& catalog, HostId host) {
  Json list = Json::array();
  bool opened = false;
  for (const db::PastContact& contact : db::past_contacts(connection, host)) {
    const bool open = !opened && !contact.story.empty();
    opened = opened || open;
    const std::string story = with_version_names(contact.story, catalog);
    list.push_back({{"open", open},
                    {"time", utc_time(contact.time)},
                    {"outcome", outcome_pill(contact)},
                    {"reported", unless_zero(contact.reported)},
                    {"failed", unless_zero(contact.failed)},
                    {"exit_status", contact.exit_status},
                    {"message", contact.message},
                    {"story", split(story, "\n")},
                    {"request", contact.request_id}});
  }
  return list;
}

Json facts_of(const db::HostProfile& host) {
  return {{"id", number(host.id)},
          {"name", host.name},
          {"last_contact", utc_time(host.last_contact)},
          {"owner", host.owner},
          {"user", number(host.user)},
          {"system", host.system},
          {"cpu", host.cpu_model},
          {"cpus", counted(host.cpus, "CPU")},
          {"gpus", counted(host.gpus, "GPU")},
          {"gflops", fmt::format("{:.2f}", host.cpu_speed.value / 1e9)},
          {"memory", fmt::format("{:.1f}", host.memory / gigabyte)},
          {"disk", fmt::format("{:.1f}", host.disk_free / gigabyte)},
          {"availability", percentage(host.availability, 1)}};
}

}  // namespace

Json outcome_pill(const db::PastContact& contact) {
  if (contact.sent > 0) return {{"colour", "teal"}, {"text", counted(contact.sent, "task")}};
  if (contact.reason == "unknown_key" || contact.reason == "banned")
    return {{"colour", "red"}, {"text", "turned away"}};
  if (contact.asked) return {{"colour", "amber"}, {"text", "no work"}};
  return {{"colour", "grey"}, {"text", "asked for none"}};
}

http::Response host_page(const View& view, HostId host) {
  const auto profile = db::host_profile(view.connection, host);
  const Json rows = host_rows(view, db::find_hosts(view.connection, {.ids = std::set{host}}));
  http::Response response =
      view.page(fmt::format("Host {}", number(host)), "host_html",
                {{"host", profile ? facts_of(*profile) : Json()},
                 {"record", rows.empty() ? Json() : rows.front()},
                 {"contacts", contacts_of(view.connection, view.catalog, host)}});
  if (!profile) response.status = 404;
  return response;
}

http::Response owner_page(db::Connection& connection, const Catalog& catalog, HostId host) {
  const std::string title = fmt::format("What the scheduler decided for computer {}", number(host));
  return html_page(title, "owner_html",
                   {{"title", title}, {"contacts", contacts_of(connection, catalog, host)}});
}

}  // namespace allot::web
