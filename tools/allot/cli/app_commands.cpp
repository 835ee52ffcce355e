#include <set>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/format.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "db/allot/runtimes.h"
#include "policy/versions/catalog.h"
#include "project/apps/version_folder.h"

namespace allot::cli {
namespace {

void require_known_class(const config::Project& project, const std::string& plan_class) {
  if (policy::define_class(plan_class, project.plan_classes)) return;
  throw std::runtime_error(fmt::format(
      "the plan class {} is {}, so no host could run this version", plan_class,
      project.plan_classes ? "missing or faulty in plan_class_spec.xml" : "not a built-in one"));
}

std::string added_version(const std::string& app, const std::string& version,
                          const std::string& platform, const std::string& plan_class,
                          VersionId id) {
  return fmt::format("Added {} {} for {}{}{} as AV#{}.", app, version, platform,
                     plan_class.empty() ? "" : ", ", plan_class, number(id));
}

// Only a project that takes uploads by itself is sure to have a use for the wrapper's output.
fs::path wrapper_for(const config::Project& project, const VersionRequest& wanted) {
  if (!wanted.wrapper.empty() || wanted.bare || !project.options.life_cycle) return wanted.wrapper;
  const std::string program = read_file(wanted.files.at(0));
  if (project::knows_boinc(program)) return {};
  const std::string name = wanted.files[0].string();
  if (wanted.platform != own_platform) {
    fmt::print(stderr,
               "Warning: {} seems to know nothing of BOINC, and the wrapper here is for {} only; "
               "see --wrapper.\n",
               name, own_platform);
    return {};
  }
  if (!program.starts_with("\177ELF") && !contains(head(program, 5), "#!")) {
    fmt::print(stderr, "Warning: {} is no Linux program, and no script that starts with #!.\n",
               name);
  }
  return sibling_program("allot-wrapper");
}

// Returns what is to be said of them.
std::string add_libraries(VersionRequest& wanted) {
  if (wanted.wrapper.empty() || wanted.without_libraries || wanted.platform != own_platform)
    return "";
  const project::Libraries libraries = project::libraries_of(wanted.files);
  wanted.libraries = libraries.files;
  if (!libraries.missing.empty()) {
    fmt::print(stderr,
               "Warning: this computer lacks {}, so only hosts that have it can run this "
               "version. To send a library along, name it after the program.\n",
               fmt::join(libraries.missing, ", "));
  }
  std::vector<std::string> names;
  for (const auto& [name, place] : libraries.files) names.push_back(name);
  return (names.empty() ? "" : fmt::format(" It brings {} along.", fmt::join(names, ", "))) +
         (libraries.glibc.empty()
              ? ""
              : fmt::format(" Hosts need glibc {} or later.", fmt::join(libraries.glibc, ".")));
}

std::pair<VersionId, std::string> publish_files(Session& session, VersionRequest wanted) {
  if (fs::is_directory(wanted.files.at(0))) {
    throw std::invalid_argument(wanted.files[0].string() +
                                " is a folder; give the program first, and its folders after it");
  }
  require_known_class(session.project, wanted.plan_class);
  wanted.wrapper = wrapper_for(session.project, wanted);
  const std::string libraries = add_libraries(wanted);
  const VersionId id = project::add_version(session.connection, session.project, wanted);
  return {id, added_version(wanted.app, version_text(project::version_number(wanted.version)),
                            wanted.platform, wanted.plan_class, id) +
                  (wanted.wrapper.empty() ? "" : " It runs under the wrapper.") + libraries};
}

void publish_folders(const Context& context, Session& session, const std::string& where,
                     const Staging& staging) {
  const fs::path apps = session.project.directory / "apps";
  const fs::path start =
      where.empty() || fs::is_directory(apps / where) ? apps / where : fs::path(where);
  std::vector<std::int64_t> ids;
  std::vector<std::string> lines;
  std::set<std::pair<std::string, int>> staged;
  db::Transaction transaction(session.connection);
  for (const project::VersionFolder& folder :
       project::find_version_folders(session.project, start)) {
    const App app = project::find_app(session.connection, folder.app);
    const AppVersion& version = folder.version;
    if (project::has_version(app, version)) continue;
    require_known_class(session.project, version.plan_class);
    const VersionId id = project::publish_release(session.connection, session.project, app,
                                                  project::read_release(folder));
    ids.push_back(number(id));
    lines.push_back(added_version(app.name, version_text(version.number), version.platform,
                                  version.plan_class, id));
    if (staging.is_wanted()) staged.emplace(app.name, version.number);
  }
  for (const auto& [app, version] : staged)
    lines.push_back(stage_version(session, app, version, staging));
  transaction.commit();
  if (lines.empty()) lines.push_back(start.string() + " holds no new version.");
  print(context, {{"ids", ids}}, fmt::to_string(fmt::join(lines, "\n")));
}

}  // namespace

void add_app(const Context& context, const App& app, const project::Handlers& handlers,
             VersionRequest first) {
  Session session(context);
  db::Transaction transaction(session.connection);
  Json json{{"id", number(project::add_app(session.connection, app))}};
  std::string text = fmt::format("Added the app {}.", app.name);
  project::set_handlers(session.connection, session.project, app.name, handlers);
  if (!first.files.empty()) {
    first.app = app.name;
    first.version = "1.00";
    const auto [id, line] = publish_files(session, first);
    json["version_id"] = number(id);
    text += '\n' + line;
  }
  transaction.commit();
  print(context, json, text);
}

void set_app(const Context& context, const std::string& app, const project::Handlers& handlers) {
  Session session(context);
  project::set_handlers(session.connection, session.project, app, handlers);
  print(context, {{"name", app}}, fmt::format("Changed the app {}.", app));
}

void add_version(const Context& context, const VersionRequest& wanted) {
  Session session(context);
  if (wanted.version.empty()) {
    publish_folders(context, session, wanted.app, wanted.staging);
    return;
  }
  if (wanted.files.empty())
    throw std::invalid_argument("give the program after the version's number");
  db::Transaction transaction(session.connection);
  const int number_wanted = project::version_number(wanted.version);
  auto [id, text] = publish_files(session, wanted);
  if (wanted.staging.is_wanted())
    text += '\n' + stage_version(session, wanted.app, number_wanted, wanted.staging);
  transaction.commit();
  print(context, {{"id", number(id)}}, text);
}

void reset_statistics(const Context& context, const std::string& app, std::int64_t version,
                      std::int64_t host) {
  Session session(context);
  const db::RuntimeScope scope{
      app.empty() ? AppId{} : project::find_app(session.connection, app).id, VersionId{version},
      HostId{host}};
  db::Transaction transaction(session.connection);
  db::forget_stock_aprs(session.connection, scope);
  const std::size_t count = db::forget_runtimes(session.connection, scope);
  transaction.commit();
  print(context, {{"forgotten", count}},
        fmt::format("Forgot the run times of {} pairs of host and version.", count));
}

}  // namespace allot::cli
