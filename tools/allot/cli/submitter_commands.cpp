#include "cli/submitter_commands.h"

#include <fmt/ranges.h>

#include "base/format.h"
#include "base/text.h"
#include "cli/output.h"
#include "project/apps/apps.h"
#include "project/submitters/rights.h"

namespace allot::cli {
namespace {

std::optional<db::Submitter> submitter_with_id(db::Connection& connection, UserId id) {
  for (db::Submitter& submitter : db::load_submitters(connection)) {
    if (submitter.id == id) return std::move(submitter);
  }
  return std::nullopt;
}

std::vector<AppId> ids_of_apps(db::Connection& connection, const std::vector<std::string>& names) {
  std::vector<AppId> ids;
  ids.reserve(names.size());
  for (const std::string& name : names) ids.push_back(project::find_app(connection, name).id);
  return ids;
}

Json json_of_submitter(db::Connection& connection, const db::Submitter& submitter) {
  return {{"id", number(submitter.id)},
          {"email", submitter.email},
          {"allowed", true},
          {"all_apps", submitter.all_apps},
          {"apps", project::apps_of(connection, submitter)},
          {"disk_quota", std::llround(submitter.disk_quota)},
          {"disk_used", std::llround(db::disk_use(connection, submitter.id))}};
}

std::string text_of_submitter(const Json& json) {
  const std::vector<std::string> apps = json["apps"];
  const std::string listed = apps.empty() ? "no app" : fmt::to_string(fmt::join(apps, ", "));
  return printable(fmt::format("User {}, {}, may submit to {}, and uses {} of {}.",
                               json["id"].dump(), json["email"].get<std::string>(),
                               json["all_apps"] == true ? "every app" : listed,
                               short_size(json["disk_used"]), short_size(json["disk_quota"])));
}

}  // namespace

void allow_user(const Context& context, const std::string& email,
                const std::vector<std::string>& apps, std::optional<double> quota) {
  Session session(context);
  db::Connection& connection = session.connection;
  const UserId id = account_of(connection, email).id;
  const std::vector<AppId> ids = ids_of_apps(connection, apps);
  if (quota) db::set_disk_quota(connection, id, *quota);
  if (!quota || !apps.empty() || !submitter_with_id(connection, id))
    db::allow_submitter(connection, id, ids);
  const Json json =
      json_of_submitter(connection, submitter_with_id(connection, id).value_or(db::Submitter{}));
  const std::string& url = session.project.options.master_url;
  print(context, json,
        fmt::format(
            "{}\nThey log in with `allot login {}` and the account's key.{}",
            text_of_submitter(json), url,
            url.starts_with("https:")
                ? ""
                : " Without HTTPS, that works only on this machine or through an SSH tunnel."));
}

void deny_user(const Context& context, const std::string& email,
               const std::vector<std::string>& apps) {
  Session session(context);
  db::Connection& connection = session.connection;
  const UserRecord user = account_of(connection, email);
  if (const auto before = submitter_with_id(connection, user.id);
      before && before->all_apps && !apps.empty())
    throw std::invalid_argument(
        "that account may use every app; name those that it keeps with `allot user allow EMAIL "
        "--app NAME`");
  db::deny_submitter(connection, user.id, ids_of_apps(connection, apps));
  if (const auto left = submitter_with_id(connection, user.id)) {
    const Json json = json_of_submitter(connection, *left);
    print(context, json, text_of_submitter(json));
    return;
  }
  const std::int64_t unfinished = db::unfinished_jobs_of(connection, user.id);
  std::string text =
      fmt::format("User {}, {}, may not submit.", number(user.id), printable(user.email));
  if (unfinished > 0) {
    text += fmt::format(
        " Its batches, whose names start with u{}., go on with {} until you cancel them.",
        number(user.id), counted(static_cast<double>(unfinished), "job"));
  }
  print(context, {{"id", number(user.id)}, {"allowed", false}, {"unfinished", unfinished}}, text);
}

void list_submitters(const Context& context) {
  Session session(context);
  Json list = Json::array();
  std::vector<std::string> lines;
  for (const db::Submitter& submitter : db::load_submitters(session.connection))
    lines.push_back(
        text_of_submitter(list.emplace_back(json_of_submitter(session.connection, submitter))));
  print(context, {{"submitters", list}},
        lines.empty() ? "Nobody may submit from elsewhere; see `allot user allow`."
                      : fmt::to_string(fmt::join(lines, "\n")));
}

}  // namespace allot::cli
