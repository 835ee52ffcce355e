#include "project/jobs/input_safety.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "project/jobs/submit_error.h"
#include "wrapping/archive.h"

namespace allot::project {
namespace {

constexpr auto code_endings = std::to_array<std::string_view>(
    {".so",  ".dylib", ".dll", ".py",       ".pyc",       ".pyo",    ".pyw",
     ".pyd", "._pth",  ".egg", ".egg-info", ".dist-info", ".pm",     ".pmc",
     ".pl",  ".rb",    ".js",  ".mjs",      ".cjs",       ".node",   ".class",
     ".jar", ".lua",   ".m",   ".oct",      ".mex",       ".mexa64", ".mexw64"});

constexpr auto whole_code_names = std::to_array<std::string_view>(
    {"pyvenv.cfg", "site-packages", "dist-packages", "__pycache__", "node_modules", "package.json",
     ".rprofile", ".renviron", ".rdata", ".octaverc", "pkg_add", "gemfile", ".hotspotrc"});

// As in libgmp.so.10.4.
bool is_numbered_library(std::string_view name) {
  const std::size_t at = name.find(".so.");
  return at != std::string_view::npos && name.find_first_of("0123456789", at) == at + 4;
}

// Whether a loader or an interpreter may find a file or folder of that name without being told of
// it. The name is in small letters.
bool is_code_name(std::string_view name) {
  return std::ranges::count(whole_code_names, name) > 0 || is_numbered_library(name) ||
         std::ranges::any_of(code_endings, [&](auto ending) { return name.ends_with(ending); });
}

// Node tries a module's name as it stands before it adds one of these.
constexpr auto implied_endings = std::to_array<std::string_view>({"", ".js", ".json", ".node"});

// A client puts the working directory on the library path, and a library may have any name.
bool is_elf_file(const fs::path& file) {
  std::error_code absent;
  std::string start(4, '\0');
  if (fs::is_regular_file(file, absent))
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

// Windows looks in the working directory for a command.
constexpr auto windows_command_endings =
    std::to_array<std::string_view>({".exe", ".com", ".bat", ".cmd", ".manifest", ".local"});

// BOINC's own wrappers take their commands from these.
constexpr auto stock_wrapper_files =
    std::to_array<std::string_view>({"job.xml", "job.toml", "vbox_job.xml", "dockerfile"});

// The parts of a path as the least exacting file system tells them apart. Windows drops a name's
// last dots and blanks, and takes what follows a colon for a stream of the same file.
std::vector<std::string> folded_parts(std::string_view path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(path, "/\\")) {
    for (const std::string_view name : {part.substr(0, part.find(':')), part}) {
      std::string folded = lower(name.substr(0, name.find_last_not_of(". ") + 1));
      if (!folded.empty() && (parts.empty() || parts.back() != folded))
        parts.push_back(std::move(folded));
    }
  }
  return parts;
}

// As in PROGRA~1.DAT, which is a second name of some file with a long one.
bool is_short_windows_name(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('.'));
  const std::string_view digits = after(stem, "~");
  return stem.size() <= 8 && !digits.empty() &&
         digits.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

bool replaces_own_file(const std::string& path, const Abilities& abilities) {
  std::string name = fs::path(path).lexically_normal();
  if (name.ends_with('/')) name.pop_back();
  if (abilities.own_files.contains(name)) return true;
  const auto below = abilities.own_files.lower_bound(name + '/');
  return below != abilities.own_files.end() && below->starts_with(name + '/');
}

std::optional<std::string> hazard_of_input(std::string_view path, const Abilities& abilities) {
  const auto leads_up = [](std::string_view part) {
    return part.starts_with("..") && part.find_first_not_of(". ") == std::string_view::npos;
  };
  if (path.starts_with('/') || std::ranges::any_of(split(path, "/\\"), leads_up))
    return "could lie outside the task's folder";
  const std::vector<std::string> parts = folded_parts(path);
  if (parts.empty()) return std::nullopt;
  const std::string& top = parts.front();
  for (const std::string& file : abilities.files_of_any_version) {
    const auto own = folded_parts(file);
    const auto is_own = [&](std::string_view ending) {
      return own.front() == top + std::string(ending);
    };
    if (!own.empty() && std::ranges::any_of(implied_endings, is_own))
      return "could replace or add to the app's own " + printable(file);
  }
  if (abilities.runs_on_windows && is_short_windows_name(top))
    return "could stand for one of the app's own files on Windows";
  const auto ends_it = [&](std::string_view ending) { return top.ends_with(ending); };
  if ((abilities.runs_on_windows && std::ranges::any_of(windows_command_endings, ends_it)) ||
      (!abilities.takes_instructions && std::ranges::count(stock_wrapper_files, top) > 0)) {
    return "could be run in place of the app's own commands";
  }
  if (std::ranges::any_of(parts, is_code_name))
    return "could be loaded as a library, a module or a start-up file";
  return std::nullopt;
}

void require_harmless_inputs(std::span<const JobInput> inputs,
                             std::span<const InputTemplate::File* const> places,
                             const Abilities& abilities) {
  const auto require = [&](const fs::path& path) {
    const std::optional<std::string> hazard = hazard_of_input(path.native(), abilities);
    if (!hazard) return;
    throw SubmitError(SubmitError::Kind::invalid,
                      fmt::format("the input {} {}, and only the admin may publish a program; give "
                                  "it another name if it is data",
                                  printable(path.lexically_normal()), *hazard));
  };
  const auto require_data = [](const fs::path& path, const fs::path& source) {
    if (!is_elf_file(source)) return;
    throw SubmitError(SubmitError::Kind::invalid,
                      fmt::format("the input {} is a program or a library, and only the admin may "
                                  "publish one; compress it if it is data",
                                  printable(path.lexically_normal())));
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const JobInput& input = inputs[i];
    if (i < places.size()) {
      // A file on another server keeps its name in the project's folder, which is on the library
      // path.
      if (places[i]->open_name.empty() || !places[i]->folders.empty())
        require(input.source.filename());
      if (places[i]->is_submitters) require(places[i]->open_name);
      if (places[i]->is_submitters || places[i]->open_name.empty())
        require_data(input.source.filename(), input.source);
      continue;
    }
    const fs::path name = input.place.name;
    require(name);
    require_data(name, input.source);
    if (input.place.form != wrapping::Instructions::Input::Form::folder) continue;
    for (const std::string& path : wrapping::tree_of(input.source)) {
      require(name / path);
      require_data(name / path, input.source / path);
    }
  }
}

}  // namespace allot::project
