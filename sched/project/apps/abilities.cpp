#include "project/apps/abilities.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/format.h"
#include "base/text.h"
#include "base/xml.h"
#include "project/apps/release.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

bool gets_new_jobs(const AppVersion& version, const App& app) {
  return !version.deprecated && std::ranges::none_of(app.versions, [&](const AppVersion& other) {
    return !other.deprecated && (!other.beta || version.beta) && other.number > version.number &&
           other.platform == version.platform && other.plan_class == version.plan_class;
  });
}

// As a task's folder has them. Of a bundled folder, only its own name is known.
std::set<std::string> file_names_of(const AppVersion& version) {
  std::set<std::string> names;
  const xml::Document document(version.xml);
  for (const xml::Element& reference : document.top()["app_version"].children("file_ref")) {
    const std::string name = reference["open_name"].text();
    names.insert(name.empty() ? reference["file_name"].text() : name);
  }
  for (const xml::Element& name : document.top()["app_version"].children(bundled_name_element))
    names.insert(wrapping::percent_decoded(name.text()));
  return names;
}

}  // namespace

Abilities abilities_of(const App& app) {
  Abilities abilities;
  for (const AppVersion& version : app.versions) {
    if (!version.deprecated && version.damage.empty())
      abilities.files_of_any_version.merge(file_names_of(version));
    if (!gets_new_jobs(version, app)) continue;
    std::set<std::string> files = file_names_of(version);
    const bool wrapped = files.contains(wrapping::program_file);
    abilities.own_files.merge(files);
    abilities.wrapped = abilities.wrapped || wrapped;
    abilities.runs_on_windows = abilities.runs_on_windows || contains(version.platform, "windows");
    if (version.takes_instructions) continue;

    const std::string title =
        fmt::format("{} {} for {}", app.name, version_text(version.number), version.platform);
    const int next = std::ranges::max(app.versions, {}, &AppVersion::number).number + 1;
    abilities.obstacle = wrapped ? fmt::format(
                                       "{} has the wrapper of an earlier release; publish it again "
                                       "with `allot version add {} {} PROGRAM`",
                                       title, app.name, version_text(next))
                                 : title + " does not run under the wrapper";
    if (wrapped) abilities.earlier_wrapper = abilities.obstacle;
  }
  abilities.takes_instructions = abilities.wrapped && abilities.obstacle.empty();
  if (!abilities.wrapped && abilities.obstacle.empty())
    abilities.obstacle = app.name + " has no version yet";
  return abilities;
}

}  // namespace allot::project
