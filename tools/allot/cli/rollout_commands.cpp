// `allot version rollout`, `deprecate` and `restore`.
#include <algorithm>
#include <stdexcept>

#include <fmt/ranges.h>

#include "base/format.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "db/allot/rollouts.h"
#include "db/stock/catalog.h"
#include "observe/names.h"
#include "project/apps/rollouts.h"
#include "project/catalog.h"

namespace allot::cli {
namespace {

constexpr double first_share = 5;

// --auto alone goes on from where the version stands.
double share_for(db::Connection& connection, const App& app, int version_number,
                 const Staging& wanted) {
  if (wanted.share) return *wanted.share;
  for (const db::StoredRollout& stored : db::load_rollouts(connection)) {
    const Rollout& rollout = stored.rollout;
    if (stored.app == app.id && stored.version_number == version_number && rollout.is_partial() &&
        rollout.share > 0) {
      return rollout.share;
    }
  }
  return first_share;
}

struct Named {
  std::vector<std::int64_t> ids;
  std::string text;
};

Named name_versions(const Catalog& catalog, const std::vector<AppVersion>& versions) {
  Named named;
  for (const AppVersion& version : versions) {
    named.text += fmt::format("{}{} (AV#{})", named.ids.empty() ? "" : ", ",
                              observe::version_name(catalog.apps.at(version.app), version),
                              number(version.id));
    named.ids.push_back(number(version.id));
  }
  return named;
}

}  // namespace

std::string stage_version(Session& session, const std::string& app_name, int version_number,
                          const Staging& wanted) {
  const App app = project::find_app(session.connection, app_name);
  const double share = share_for(session.connection, app, version_number, wanted);
  const std::string name = fmt::format("{} {}", app.name, version_text(version_number));
  std::vector<AppVersion> builds = app.versions;
  std::erase_if(builds, [&](const AppVersion& one) { return one.number != version_number; });
  if (!builds.empty() && std::ranges::all_of(builds, &AppVersion::deprecated)) {
    throw std::runtime_error(
        fmt::format("{0} is deprecated; first run: allot version restore {0}", name));
  }
  project::set_rollout(session.connection, app, version_number, share, wanted.automatic);
  std::string text = fmt::format(
      "{} {} {:g}% of the hosts.", name,
      builds.empty() ? "has not been published. Once it is, it goes to" : "goes to", share);
  if (share == Rollout::whole) return text;
  return text + (wanted.automatic ? " That share grows while it is no worse than the earlier "
                                    "version, and it is halted if it is."
                                  : " Without --auto that share is fixed, and nothing halts it.");
}

void roll_out(const Context& context, const std::string& app, const std::string& version,
              const Staging& wanted) {
  if (!wanted.is_wanted()) throw std::invalid_argument("give --share PERCENT, --auto, or both");
  Session session(context);
  const int version_number = project::version_number(version);
  const std::string text = stage_version(session, app, version_number, wanted);
  print(context,
        {{"app", app},
         {"version", version_text(version_number)},
         {"share", share_for(session.connection, project::find_app(session.connection, app),
                             version_number, wanted)},
         {"auto", wanted.automatic}},
        text);
}

void deprecate_version(const Context& context, const std::string& target,
                       const std::string& version, bool recall) {
  Session session(context);
  const auto versions = project::find_versions(session.connection, target, version);
  const std::size_t tasks = project::deprecate_versions(session.connection, versions, recall);
  const Catalog catalog = db::load_catalog(session.connection);
  auto [ids, text] = name_versions(catalog, versions);
  text = fmt::format("Deprecated {}.", text);
  if (recall) {
    text += fmt::format(
        " {} will run again with another version, and each host aborts its own at its next call.",
        counted(static_cast<double>(tasks), "task"));
  }
  const App& app = catalog.apps.at(versions.front().app);
  if (std::ranges::all_of(app.versions, [](const AppVersion& one) {
        return one.deprecated || one.rollout.is_partial();
      }))
    text += fmt::format(
        "\nWarning: {} has no version left that goes to every host. `allot version restore` undoes "
        "this.",
        app.name);
  print(context, {{"deprecated", ids}, {"tasks_taken_back", tasks}}, text);
}

void restore_version(const Context& context, const std::string& target,
                     const std::string& version) {
  Session session(context);
  const auto versions = project::find_versions(session.connection, target, version);
  for (const AppVersion& one : versions) db::restore_version(session.connection, one.id);
  const Catalog catalog = project::read_catalog(session.connection, session.project);
  auto [ids, text] = name_versions(catalog, versions);
  text = fmt::format("Restored {}.", text);
  const AppVersion& now = *catalog.version(versions.front().app, versions.front().id);
  if (!now.current) {
    text += " A later version is sent in its place.";
  } else if (now.rollout.is_halted()) {
    text += " Its roll-out is still halted; `allot version rollout` starts it again.";
  } else if (now.rollout.is_partial()) {
    text += fmt::format(" It goes to {:g}% of the hosts.", now.rollout.share);
  }
  print(context, {{"restored", ids}}, text);
}

}  // namespace allot::cli
