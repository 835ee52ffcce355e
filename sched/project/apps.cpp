#include "project/apps.h"

#include <algorithm>
#include <stdexcept>

#include "base/clock.h"
#include "base/text.h"
#include "base/xml.h"
#include "db/admin.h"
#include "db/catalog.h"
#include "model/pattern.h"
#include "project/downloads.h"
#include "project/keys.h"

namespace allot::project {
namespace {

int version_number(const std::string& version) {
  if (!Pattern("^[0-9]{1,4}(\\.[0-9]{1,2})?$").found_in(version)) {
    throw std::invalid_argument(fmt::format(R"("{}" is not a version like 1.05)", version));
  }
  std::vector<int> parts = dotted_numbers(version);
  parts.resize(2);
  return (100 * parts[0]) + parts[1];
}

// A program that is linked with BOINC's library says which release, and the client needs to know.
std::string api_version_element(std::string_view program) {
  const auto parts = dotted_numbers(after(program, "API_VERSION_"));
  if (parts.size() != 3) return "";
  return fmt::format("    <api_version>{}</api_version>\n", fmt::join(parts, "."));
}

std::string describe_files(const config::Project& project, const NewVersion& wanted, int number) {
  const std::string key = read_file(project.key_file("code_sign_private"));
  const std::string variant = wanted.plan_class.empty() ? "" : "__" + wanted.plan_class;
  std::string files;
  std::string references;
  for (const fs::path& path : wanted.files) {
    const std::string logical = path.filename().string();
    require_plain_name(logical, "the name of an app's file");
    const std::string name =
        fmt::format("{}_{}_{}{}_{}", wanted.app, number, wanted.platform, variant, logical);
    const std::string content = read_file(path);
    const std::string signature = sign(content, key);
    files += fmt::format(
        "<file_info>\n    <name>{}</name>\n    <url>{}</url>\n    <executable/>\n"
        "    <file_signature>\n{}    </file_signature>\n    <nbytes>{}</nbytes>\n</file_info>\n",
        name, xml::escape(publish_program(project, name, content)), signature, content.size());

    const bool main = references.empty();
    if (main) references = api_version_element(content);
    references += fmt::format(
        "    <file_ref>\n        <file_name>{}</file_name>\n        {}\n    </file_ref>\n", name,
        main ? "<main_program/>"
             : fmt::format("<open_name>{}</open_name>\n        <copy_file/>", logical));
  }
  return fmt::format(
      "{}<app_version>\n    <app_name>{}</app_name>\n    <version_num>{}</version_num>\n"
      "{}</app_version>\n",
      files, wanted.app, number, references);
}

}  // namespace

AppId add_app(db::Connection& connection, App app) {
  require_plain_name(app.name, "the name of an app");
  if (app.title.empty()) app.title = app.name;
  try {
    return db::insert_app(connection, app, current_time());
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    throw std::runtime_error("there is already an app named " + app.name);
  }
}

App find_app(db::Connection& connection, const std::string& name) {
  const Catalog catalog = db::load_catalog(connection);
  const App* app = catalog.app_named(name);
  if (app == nullptr) {
    throw std::runtime_error(
        fmt::format("there is no app named {0}; try: allot app add {0}", name));
  }
  return *app;
}

VersionId add_version(db::Connection& connection, const config::Project& project,
                      const NewVersion& wanted) {
  const App app = find_app(connection, wanted.app);
  AppVersion version{.app = app.id,
                     .number = version_number(wanted.version),
                     .platform = wanted.platform,
                     .plan_class = wanted.plan_class,
                     .beta = wanted.beta};
  require_plain_name(version.platform, "a platform");
  if (!version.plan_class.empty()) require_plain_name(version.plan_class, "a plan class");
  if (std::ranges::any_of(app.versions, [&](const AppVersion& other) {
        return other.number == version.number && other.platform == version.platform &&
               other.plan_class == version.plan_class;
      })) {
    throw std::runtime_error(fmt::format(
        "{} already has version {} for this platform and plan class", app.name, wanted.version));
  }
  version.xml = describe_files(project, wanted, version.number);
  db::ensure_platform(connection, version.platform, version.platform, current_time());
  return db::insert_version(connection, version, current_time());
}

std::vector<VersionId> deprecate_versions(db::Connection& connection, const std::string& target,
                                          const std::string& version) {
  std::vector<VersionId> ids;
  if (!version.empty()) {
    const int wanted = version_number(version);
    for (const AppVersion& known : find_app(connection, target).versions) {
      if (known.number == wanted) ids.push_back(known.id);
    }
  } else if (Pattern("^[0-9]{1,9}$").found_in(target)) {
    ids.push_back(VersionId{std::stoi(target)});
  }
  std::erase_if(ids, [&](VersionId id) { return !db::deprecate_version(connection, id); });
  if (ids.empty()) {
    throw std::runtime_error(
        "there is no such version; give its id, or an app and a number like 1.05");
  }
  return ids;
}

}  // namespace allot::project
