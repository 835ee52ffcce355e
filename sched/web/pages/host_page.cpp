#include "web/pages/host_page.h"

#include <vector>

#include "base/format.h"
#include "base/text.h"
#include "db/reports/inspection.h"

namespace allot::web {
namespace {

// Each line is an element, so that one that wraps can be indented.
Html story_block(std::string_view story) {
  Html lines;
  for (const std::string_view line : split(story, "\n")) lines += Html("<span>{}\n</span>", line);
  return lines.empty() ? lines : Html("<pre>{}</pre>", lines);
}

Html contacts_card(db::Connection& connection, HostId host) {
  Html list;
  bool opened = false;
  for (const db::PastContact& contact : db::past_contacts(connection, host)) {
    Html reports;
    if (contact.reported > 0) reports += Html("reported {}", contact.reported);
    if (contact.failed > 0) {
      reports += Html(", <span class='mark red'>{} failed</span> (exit status {})", contact.failed,
                      contact.exit_status);
    }
    const bool open = !opened && !contact.story.empty();
    opened = opened || open;
    list += Html("<details{}><summary>{} {} {}{}</summary>{}<small>Request {}</small></details>\n",
                 open ? Html(" open") : Html(), utc_time(contact.time), outcome_pill(contact),
                 reports, contact.message.empty() ? Html() : Html("<p>{}</p>", contact.message),
                 story_block(contact.story), contact.request_id);
  }
  return card("Last decisions", "The newest first. Open one to see how it was reached.",
              list.empty() ? nothing("No contact of this host is on record.") : list, "wide");
}

Html facts_card(const db::HostProfile& host) {
  Html facts;
  const auto fact = [&](std::string_view name, const std::string& value, std::string_view layout) {
    facts += Html("<div class='{}'><dt>{}</dt><dd>{}</dd></div>", layout, name, value);
  };
  fact("Owner", fmt::format("{} (user {})", host.owner, number(host.user)), "long");
  fact("System", host.system, "long");
  fact("CPU", host.cpu_model, "long");
  fact("Processors", counted(host.cpus, "CPU") + ", " + counted(host.gpus, "GPU"), "");
  fact("Benchmark", fmt::format("{:.2f} GFLOPS", host.cpu_speed.value / 1e9), "");
  fact("Memory", fmt::format("{:.1f} GB", host.memory / gigabyte), "");
  fact("Free disk", fmt::format("{:.1f} GB", host.disk_free / gigabyte), "");
  fact("Computing", percentage(host.availability, 1) + " of the time", "");
  return card("Computer", "As it described itself at " + utc_time(host.last_contact) + ".",
              Html("<dl class='facts'>{}</dl>", facts), "wide");
}

}  // namespace

Html outcome_pill(const db::PastContact& contact) {
  if (contact.sent > 0)
    return Html("<span class='pill teal'>{}</span>", counted(contact.sent, "task"));
  return contact.asked ? Html("<span class='pill amber'>no work</span>")
                       : Html("<span class='pill grey'>asked for none</span>");
}

http::Response host_page(db::Connection& connection, HostId host) {
  const std::string title = fmt::format("Host {}", number(host));
  const Html back("<nav><a href='?'>← Project</a></nav>");
  const auto profile = db::host_profile(connection, host);
  if (!profile) {
    http::Response response =
        html_page(title, Html("<header><h1>There is no such host</h1>{}</header>", back));
    response.status = 404;
    return response;
  }
  return html_page(
      title, Html("<header><h1>{0}: {1}</h1>{2}{3}</header>\n<main>{4}{5}</main><footer>To decide "
                  "again, or to try a change: allot explain --host {6}</footer>",
                  title, profile->name,
                  profile->banned ? Html("<span class='pill red'>Banned</span>") : Html(), back,
                  facts_card(*profile), contacts_card(connection, host), number(host)));
}

http::Response owner_page(db::Connection& connection, HostId host) {
  const std::string title = fmt::format("What the scheduler decided for computer {}", number(host));
  return html_page(title, Html("<header><h1>{}</h1></header>\n<main>{}</main>", title,
                               contacts_card(connection, host)));
}

}  // namespace allot::web
