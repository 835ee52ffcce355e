#include "project/downloads.h"

#include <stdexcept>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/text.h"
#include "model/pattern.h"

namespace allot::project {
namespace {

std::string publish(const config::Project& project, const std::string& relative,
                    std::string_view content) {
  const fs::path path = project.directory / project.options.download_dir / relative;
  if (!fs::exists(path)) {
    write_file(path, content);
  } else if (read_file(path) != content) {
    throw std::runtime_error(path.string() + " is already published with other content");
  }
  return fmt::format("{}/{}", project.options.download_url, relative);
}

}  // namespace

void require_plain_name(std::string_view name, std::string_view what) {
  static const Pattern plain("^[A-Za-z0-9_][A-Za-z0-9_.+-]*$");
  if (name.size() > 120 || !plain.found_in(std::string(name)) || contains(name, "..")) {
    throw std::invalid_argument(
        fmt::format(R"("{}" cannot be {}: use up to 120 letters, digits and "_.+-")", name, what));
  }
}

std::string publish_program(const config::Project& project, const std::string& name,
                            std::string_view content) {
  return publish(project, name, content);
}

// The stock tools look for an input in the folder that its name hashes to.
std::string publish_input(const config::Project& project, const std::string& name,
                          std::string_view content) {
  const int fanout = project.options.fanout;
  if (fanout == 0) return publish(project, name, content);
  const int folder = std::stoi(md5_hex(name).substr(1, 7), nullptr, 16) % fanout;
  return publish(project, fmt::format("{:x}/{}", folder, name), content);
}

}  // namespace allot::project
