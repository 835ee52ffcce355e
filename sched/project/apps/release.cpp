#include "project/apps/release.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "base/xml_writer.h"
#include "project/files/downloads.h"
#include "project/sweeps/command_line.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

class ReleaseMaker {
 public:
  explicit ReleaseMaker(const NewVersion& wanted)
      : wanted_(wanted),
        release_{.version = {.number = version_number(wanted.version),
                             .platform = wanted.platform,
                             .plan_class = wanted.plan_class,
                             .beta = wanted.beta}},
        prefix_(fmt::format("{}_{}_{}{}{}_", wanted.app, release_.version.number, wanted.platform,
                            wanted.plan_class.empty() ? "" : "__", wanted.plan_class)) {}

  Release make() && {
    std::set<std::string> names;
    for (const fs::path& path : wanted_.files) {
      if (!names.insert(own_name_of(path)).second)
        throw std::invalid_argument("a version cannot have two files named " + own_name_of(path));
    }
    wanted_.wrapper.empty() ? add_bare() : add_wrapped();
    return std::move(release_);
  }

 private:
  void add(const std::string& logical, std::string content, bool copied) {
    const bool main = release_.files.empty();
    release_.files.push_back(
        {prefix_ + plain_name(logical), std::move(content), main ? "" : logical, main, copied});
  }

  // The client sets up each file itself.
  void add_bare() {
    if (wanted_.resumable)
      throw std::invalid_argument("--resumable is for a program that runs under the wrapper");
    const auto add_copied = [&](const std::string& logical, const fs::path& file) {
      if (!survives_client_state(logical) || logical.size() >= 250)
        throw std::invalid_argument("a client cannot give a file the name " + printable(logical));
      add(logical, read_file(file), true);
    };
    add(own_name_of(wanted_.files.at(0)), runnable(wanted_.files[0]), false);
    for (const fs::path& path : std::span(wanted_.files).subspan(1)) {
      if (!fs::is_directory(path)) {
        add_copied(own_name_of(path), path);
        continue;
      }
      for (const std::string& file : published_part_of(path)) {
        if (!fs::is_directory(path / file)) add_copied(own_name_of(path) + '/' + file, path / file);
      }
    }
  }

  // The wrapper copies the program's files itself. What a client could not name goes in a bundle.
  void add_wrapped() {
    add("allot-wrapper", read_file(wanted_.wrapper), false);
    if (!takes_instructions(release_.files.front().content))
      throw std::invalid_argument(wanted_.wrapper.string() +
                                  " is no allot-wrapper of this release");
    release_.api_version = "7.5.0";  // The first whose client adds no arguments of its own.
    const std::string program = plain_name(own_name_of(wanted_.files.at(0)));
    add(wrapping::program_file,
        fmt::format("{}\n{}", program, wanted_.resumable ? wrapping::resumable_line : ""), true);

    NamedFiles bundled;
    for (const fs::path& path : wanted_.files) {
      const std::string name = own_name_of(path);
      if (wrapping::is_reserved(name) || name == "allot-wrapper")
        throw std::invalid_argument("the client or the wrapper has a file of its own named " +
                                    name);
      if (&path == wanted_.files.data()) {
        add(program, runnable(path), false);
      } else if (!fs::is_directory(path) && plain_name(name) == name) {
        add(name, read_file(path), false);
      } else {
        bundled[name] = path;
        release_.other_elements +=
            xml::element(bundled_name_element, wrapping::percent_encoded(name));
      }
    }
    if (!bundled.empty()) add(wrapping::files_bundle, bundle_of(bundled), false);
    if (!wanted_.libraries.empty())
      add(wrapping::library_bundle, bundle_of(wanted_.libraries), false);
  }

  const NewVersion& wanted_;
  Release release_;
  std::string prefix_;
};

}  // namespace

std::string runnable(const fs::path& file) {
  std::string program = read_file(file);
  if (program.starts_with("\xEF\xBB\xBF#!")) program.erase(0, 3);
  if (!program.starts_with("#!")) return program;
  return program.substr(0, program.find('\n')).ends_with('\r') ? replace_all(program, "\r\n", "\n")
                                                               : program;
}

bool takes_instructions(std::string_view program) {
  return contains(program, wrapping::wrapper_mark);
}

Release release_of(const NewVersion& wanted) { return ReleaseMaker(wanted).make(); }

}  // namespace allot::project
