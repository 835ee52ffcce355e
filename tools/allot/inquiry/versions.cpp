// `allot version list`.
#include "diagnose/versions.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "cli/output.h"
#include "db/allot/rollouts.h"
#include "inquiry/commands.h"
#include "inquiry/table.h"
#include "project/apps/apps.h"
#include "project/catalog.h"

namespace allot::inquiry {
namespace {

cli::Json json_of_version(const diagnose::VersionLine& line) {
  const AppVersion& version = *line.version;
  const Rollout& rollout = version.rollout;
  cli::Json json{{"id", number(version.id)},
                 {"app", line.app->name},
                 {"version", version_text(version.number)},
                 {"platform", version.platform},
                 {"plan_class", version.plan_class},
                 {"state", line.state()},
                 {"share", line.share()},
                 {"auto", rollout.automatic},
                 {"review", nullptr},
                 {"predecessor", nullptr}};
  if (rollout.automatic) json["review"] = Rollout::status_names.at(number(rollout.status));
  if (line.predecessor != nullptr) json["predecessor"] = number(line.predecessor->id);
  json.update(line.figures);
  return json;
}

std::string notes_on_rollouts(db::Connection& connection, const Catalog& catalog) {
  std::string text;
  for (const db::StoredRollout& stored : db::load_rollouts(connection)) {
    const App* app = catalog.app(stored.app);
    const Rollout& rollout = stored.rollout;
    if (app == nullptr || !rollout.is_partial()) continue;
    const std::string name = fmt::format("{} {}", app->name, version_text(stored.version_number));
    const auto is_in_use = [&](const AppVersion& version) {
      return version.number == stored.version_number && version.current;
    };
    if (std::ranges::count(app->versions, stored.version_number, &AppVersion::number) == 0) {
      text += fmt::format("\n{} has not been published. Once it is, it goes to {:g}% of the hosts.",
                          name, rollout.share);
    } else if (!rollout.note.empty() && std::ranges::any_of(app->versions, is_in_use)) {
      text += fmt::format("\n{}, at its last review ({}): {}.", name,
                          Rollout::status_names.at(number(rollout.status)),
                          printable(valid_utf8(rollout.note)));
    }
  }
  return text.empty() ? "" : '\n' + text;
}

}  // namespace

void list_versions(const cli::Context& context, const std::string& app, bool all) {
  cli::Session session(context);
  Catalog catalog = project::read_catalog(session.connection, session.project);
  if (!app.empty()) {
    const AppId wanted = project::find_app(session.connection, app).id;
    std::erase_if(catalog.apps, [&](const auto& entry) { return entry.first != wanted; });
  }
  Table table({"Id", "Version", "Build", "State", "Share", "Hosts", "Errors", "Invalid", "Speed"});
  cli::Json list = cli::Json::array();
  for (const diagnose::VersionLine& line : diagnose::version_lines(
           catalog, diagnose::measure_versions(session.connection, catalog), all)) {
    const AppVersion& version = *line.version;
    list.push_back(json_of_version(line));
    table.add({std::to_string(number(version.id)),
               fmt::format("{} {}", line.app->name, version_text(version.number)),
               std::string(trim(version.platform + ' ' + version.plan_class)),
               std::string(line.state()), line.share_text(), line.figures.at("hosts").dump(),
               line.errors_text(), line.invalid_text(), line.speed_text()});
  }
  const std::string text = table.text(counted(static_cast<double>(list.size()), "version"));
  cli::print(context, {{"versions", list}},
             std::string(list.empty() ? "There is no version yet." : trim(text)) +
                 notes_on_rollouts(session.connection, catalog));
}

}  // namespace allot::inquiry
