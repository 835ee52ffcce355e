// Putting files where clients can fetch them, under names that they can take.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "config/project.h"

namespace allot::project {

// Names end up in file names, URLs and unescaped XML. Throws std::invalid_argument for one that
// could not; `what` says which sort of name it is.
void require_plain_name(std::string_view name, std::string_view what);

// `text` if that is a plain name of up to `longest` bytes. Otherwise one that resembles it, with a
// digest that keeps it apart from others.
[[nodiscard]] std::string plain_name(std::string_view text, std::size_t longest = 120);

enum class ProgramUrl : std::uint8_t {
  secret,  // In a folder with a random name, so that only those who are sent it can fetch it.
  plain,   // Where the admin's own URLs expect it.
};

// Returns the file's URL. Clients keep files by name, so publishing other content under a name that
// is in use throws.
[[nodiscard]] std::string publish_program(const config::Project& project, const std::string& name,
                                          std::string_view content, ProgramUrl url);

[[nodiscard]] std::string input_url(const config::Project& project, const std::string& name);

}  // namespace allot::project
