#include "web/pages/host_page.h"

#include <fmt/format.h>

#include "base/format.h"
#include "base/text.h"
#include "db/reports/inspection.h"

namespace allot::web {
namespace {

Json unless_zero(int count) { return count > 0 ? Json(count) : Json(); }

Json contacts_of(db::Connection& connection, HostId host) {
  Json list = Json::array();
  bool opened = false;
  for (const db::PastContact& contact : db::past_contacts(connection, host)) {
    const bool open = !opened && !contact.story.empty();
    opened = opened || open;
    list.push_back({{"open", open},
                    {"time", utc_time(contact.time)},
                    {"outcome", outcome_pill(contact)},
                    {"reported", unless_zero(contact.reported)},
                    {"failed", unless_zero(contact.failed)},
                    {"exit_status", contact.exit_status},
                    {"message", contact.message},
                    {"story", split(contact.story, "\n")},
                    {"request", contact.request_id}});
  }
  return list;
}

Json facts_of(const db::HostProfile& host) {
  return {{"id", number(host.id)},
          {"name", host.name},
          {"banned", host.banned},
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
  if (contact.asked) return {{"colour", "amber"}, {"text", "no work"}};
  return {{"colour", "grey"}, {"text", "asked for none"}};
}

http::Response host_page(db::Connection& connection, HostId host) {
  const auto profile = db::host_profile(connection, host);
  http::Response response = html_page(fmt::format("Host {}", number(host)), "host_html",
                                      {{"host", profile ? facts_of(*profile) : Json()},
                                       {"contacts", contacts_of(connection, host)}});
  if (!profile) response.status = 404;
  return response;
}

http::Response owner_page(db::Connection& connection, HostId host) {
  const std::string title = fmt::format("What the scheduler decided for computer {}", number(host));
  return html_page(title, "owner_html",
                   {{"title", title}, {"contacts", contacts_of(connection, host)}});
}

}  // namespace allot::web
