// Putting files where clients can fetch them.
#pragma once

#include <string>
#include <string_view>

#include "config/project.h"

namespace allot::project {

// Names end up in file names, URLs and unescaped XML. Throws std::invalid_argument for one that
// could not; `what` says which sort of name it is.
void require_plain_name(std::string_view name, std::string_view what);

// Each returns the file's URL. Clients keep files by name, so publishing other content under a
// name that is in use throws.
[[nodiscard]] std::string publish_program(const config::Project& project, const std::string& name,
                                          std::string_view content);
[[nodiscard]] std::string publish_input(const config::Project& project, const std::string& name,
                                        std::string_view content);

}  // namespace allot::project
