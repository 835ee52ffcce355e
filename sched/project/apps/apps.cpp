#include "project/apps/apps.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/xml_writer.h"
#include "db/allot/backlog.h"
#include "db/stock/admin.h"
#include "db/stock/catalog.h"
#include "db/stock/life_cycle.h"
#include "model/pattern.h"
#include "project/apps/release.h"
#include "project/apps/scripts.h"
#include "project/files/downloads.h"
#include "project/files/keys.h"
#include "project/results/examiner.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

constexpr std::size_t longest_version_text = 262'143;  // That the stock programs can read.

std::string describe_file(const config::Project& project, const Release::File& file) {
  const bool signed_elsewhere = !file.signature.empty();
  if (signed_elsewhere && !is_signed(file.content, file.signature, project.code_sign_key)) {
    throw std::runtime_error(
        fmt::format("{0}.sig is not this project's signature of {0}", file.name));
  }
  const std::string signature =
      signed_elsewhere ? file.signature
                       : PrivateKey(project.key_file("code_sign_private")).sign(file.content);
  const std::vector<std::string> ours{
      publish_program(project, file.name, file.content,
                      file.urls.empty() ? ProgramUrl::secret : ProgramUrl::plain)};
  std::string urls;
  for (const std::string& url : file.urls.empty() ? ours : file.urls)
    urls += xml::element("url", url);
  return xml::parent("file_info", xml::element("name", file.name) + urls + "<executable/>\n" +
                                      xml::parent("file_signature", signature) +
                                      xml::element("nbytes", file.content.size()));
}

std::string refer_to_file(const Release::File& file) {
  xml::Writer out;
  out.open("file_ref");
  out.field("file_name", file.name);
  if (!file.logical_name.empty()) out.field("open_name", file.logical_name);
  out.flag("copy_file", file.copied);
  out.flag("main_program", file.main);
  out.close("file_ref");
  return std::move(out).take();
}

// Returns whether the role now has a script.
bool install_script(const config::Project& project, const std::string& app, std::string_view role,
                    const std::string& wanted, std::initializer_list<std::string_view> words) {
  if (std::ranges::count(words, wanted) > 0) return false;
  if (!fs::is_regular_file(wanted)) {
    throw std::invalid_argument(
        fmt::format("the {} must be {} or a script, and there is no file {}", role,
                    fmt::join(words, ", "), wanted));
  }
  const std::string script = runnable(wanted);
  if (!script.starts_with("#!") && !script.starts_with("\177ELF")) {
    throw std::invalid_argument(wanted + " cannot be run: a script must start with #!");
  }
  write_file(
      script_path(project, app, role), script,
      world_readable | fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec);
  return true;
}

}  // namespace

int version_number(const std::string& version) {
  if (!Pattern("^[0-9]{1,4}(\\.[0-9]{1,2})?$").found_in(version)) {
    throw std::invalid_argument(fmt::format(R"("{}" is not a version like 1.05)", version));
  }
  std::vector<int> parts = dotted_numbers(version);
  parts.resize(2);
  return (100 * parts[0]) + parts[1];
}

std::string api_version_of(std::string_view program) {
  const auto parts = dotted_numbers(after(program, "API_VERSION_"));
  return parts.size() == 3 ? fmt::to_string(fmt::join(parts, ".")) : "";
}

bool knows_boinc(std::string_view program) {
  return !api_version_of(program).empty() || contains(program, "boinc_finish_called");
}

AppId add_app(db::Connection& connection, App app) {
  require_plain_name(app.name, "the name of an app");
  if (app.title.empty()) app.title = app.name;
  try {
    return db::insert_app(connection, app, current_time());
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    throw std::runtime_error(
        fmt::format("there is already an app named {0}; for a new build, try: allot version add "
                    "{0} 1.01 PROGRAM",
                    app.name));
  }
}

App find_app(db::Connection& connection, const std::string& name) {
  const Catalog catalog = db::load_catalog(connection);
  const App* app = catalog.app_named(name);
  if (app == nullptr) {
    std::vector<std::string_view> names;
    names.reserve(catalog.apps.size());
    for (const auto& [id, other] : catalog.apps) names.push_back(other.name);
    const std::string hint = suggestion(name, names);
    throw UnknownApp(fmt::format("there is no app named {}{}", name,
                                 hint.empty() ? "; try: allot app add " + name : hint));
  }
  return *app;
}

void set_handlers(db::Connection& connection, const config::Project& project,
                  const std::string& app, const Handlers& wanted) {
  const App found = find_app(connection, app);
  const AppId id = found.id;
  Handling handling = db::load_app_terms(connection).at(id).handling;
  if (!wanted.validator.empty()) {
    using enum Comparison;
    handling.comparison = wanted.validator == "bitwise" ? bitwise : accept_all;
    if (install_script(project, app, "validator", wanted.validator, {"bitwise", "accept-all"}))
      handling.comparison = script;
  }
  if (!wanted.checker.empty())
    handling.has_checker = install_script(project, app, "checker", wanted.checker, {"none"});
  if (!wanted.assimilator.empty()) {
    handling.has_assimilator =
        install_script(project, app, "assimilator", wanted.assimilator, {"results"});
  }
  db::store_handling(connection, id, handling);
  if (wanted.adaptive_replication)
    db::set_adaptive_replication(connection, id, *wanted.adaptive_replication);
  if (wanted.parallel_scripts) db::set_lanes(connection, id, *wanted.parallel_scripts);
  if (wanted.confirm_scripts) confirm_scripts(connection, project, found);
  db::retry_postponed(connection, id);
}

bool has_version(const App& app, const AppVersion& version) {
  return std::ranges::any_of(app.versions, [&](const AppVersion& other) {
    return other.number == version.number && other.platform == version.platform &&
           other.plan_class == version.plan_class;
  });
}

VersionId publish_release(db::Connection& connection, const config::Project& project,
                          const App& app, const Release& release) {
  AppVersion version = release.version;
  version.app = app.id;
  require_plain_name(version.platform, "a platform");
  if (!version.plan_class.empty()) require_plain_name(version.plan_class, "a plan class");
  if (has_version(app, version)) {
    throw std::runtime_error(
        fmt::format("{} already has version {} for this platform and plan class", app.name,
                    version_text(version.number)));
  }
  std::string api_version = release.api_version;
  std::string references;
  for (const Release::File& file : release.files) {
    if (file.main && api_version.empty()) api_version = api_version_of(file.content);
    version.xml += describe_file(project, file);
    references += refer_to_file(file);
    if (file.main && takes_instructions(file.content))
      references += fmt::format("{}\n", instructions_element);
  }
  if (!api_version.empty()) references.insert(0, xml::element("api_version", api_version));
  version.xml += xml::parent("app_version", xml::element("app_name", app.name) +
                                                xml::element("version_num", version.number) +
                                                references + release.other_elements);
  if (version.xml.size() > longest_version_text) {
    throw std::runtime_error(fmt::format(
        "a version can list a few hundred files, and this has {}; put them in an archive",
        release.files.size()));
  }
  db::ensure_platform(connection, version.platform, version.platform, current_time());
  return db::insert_version(connection, version, current_time());
}

VersionId add_version(db::Connection& connection, const config::Project& project,
                      const NewVersion& wanted) {
  return publish_release(connection, project, find_app(connection, wanted.app), release_of(wanted));
}

}  // namespace allot::project
