#include "project/apps/version_folder.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "project/admin_xml.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"

namespace allot::project {
namespace {

VersionFolder version_folder_at(const fs::path& path) {
  const std::string variant = path.filename();
  const std::string version = path.parent_path().filename();
  try {
    // To the stock tools a folder named 105 is version 1.05.
    const int number = version_number(version) / (contains(version, ".") ? 1 : 100);
    return {path,
            path.parent_path().parent_path().filename(),
            {.number = number,
             .platform = variant.substr(0, variant.find("__")),
             .plan_class = std::string(after(variant, "__"))}};
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(
        fmt::format("{} is not <app>/<version>/<platform>: {}", path.string(), error.what()));
  }
}

// As the client reads one: 64 digits to a line, and a dot.
std::string read_signature(const fs::path& file) {
  return fs::exists(file) ? fmt::format("{}\n", fmt::join(split(read_file(file), " \t\r\n"), "\n"))
                          : "";
}

void describe_release_file(AdminXml& source, const xml::Element& element, Release& release) {
  const std::string name = source.required_text(element, "physical_name");
  const auto file = std::ranges::find(release.files, name, &Release::File::name);
  if (file == release.files.end())
    source.refuse(element["physical_name"], "the folder has no file " + name);
  for (const xml::Element& child : element.children()) {
    if (child.name() == "logical_name") {
      file->logical_name = source.logical_name(element, "logical_name");
    } else if (child.name() == "main_program") {
      file->main = source.flag(child);
    } else if (child.name() == "copy_file") {
      file->copied = source.flag(child);
    } else if (child.name() == "url") {
      file->urls.push_back(child.text());
    } else if (child.name() != "physical_name" && child.name() != "gzip") {
      source.refuse(child, fmt::format("<{}> has no meaning inside <file>", child.name()));
    }
  }
}

void read_version_xml(const fs::path& path, Release& release) {
  AdminXml source(path, read_file(path));
  for (const xml::Element& element : source.inside("version").children()) {
    const std::string_view name = element.name();
    if (name == "file") {
      describe_release_file(source, element, release);
    } else if (name == "beta") {
      release.version.beta = source.flag(element);
    } else if (name == "api_version") {
      release.api_version = element.text();
    } else if (name == "file_prefix") {
      release.other_elements += rewritten(element);
    } else if (name != "dont_throttle" && name != "needs_network" && name != "is_wrapper") {
      source.refuse(element, fmt::format("<{}> has no meaning inside <version>", name));
    } else if (source.flag(element)) {
      release.other_elements += fmt::format("<{}/>\n", name);
    }
  }
}

}  // namespace

std::vector<VersionFolder> find_version_folders(const config::Project& project,
                                                const fs::path& start) {
  if (!fs::is_directory(start)) throw std::runtime_error("there is no folder " + start.string());
  const fs::path from_apps =
      fs::canonical(start).lexically_relative(fs::weakly_canonical(project.directory / "apps"));
  const auto depth = from_apps == "." ? 0 : std::distance(from_apps.begin(), from_apps.end());

  // A folder outside apps/ can only be told to be a version by the admin's saying so.
  std::vector<fs::path> level{fs::canonical(start)};
  for (auto at = stays_inside(from_apps.string()) ? depth : 3; at < 3; ++at) {
    std::vector<fs::path> below;
    for (const fs::path& folder : level) {
      std::ranges::copy_if(visible_entries(folder), std::back_inserter(below),
                           [](const fs::path& path) { return fs::is_directory(path); });
    }
    level = below;
  }
  std::vector<VersionFolder> folders;
  std::ranges::transform(level, std::back_inserter(folders), version_folder_at);
  return folders;
}

Release read_release(const VersionFolder& folder) {
  Release release{folder.version};
  for (const fs::path& path : visible_entries(folder.path)) {
    if (path.filename() == "version.xml" || path.extension() == ".sig") continue;
    require_plain_name(path.filename().string(), "the name of a file in " + folder.path.string());
    release.files.push_back({.name = path.filename(),
                             .content = read_file(path),
                             .signature = read_signature(path.string() + ".sig")});
  }
  if (const fs::path description = folder.path / "version.xml"; fs::exists(description)) {
    read_version_xml(description, release);
  }
  if (release.files.size() == 1) release.files[0].main = true;
  if (std::ranges::count(release.files, true, &Release::File::main) != 1) {
    throw std::runtime_error(
        folder.path.string() +
        " needs exactly one main program; mark it <main_program/> in version.xml");
  }
  return release;
}

}  // namespace allot::project
