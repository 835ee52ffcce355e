// The texts that the admin writes for volunteers.
#pragma once

#include <string>
#include <string_view>

#include "config/project.h"

namespace allot::project {

// Both are in the project's folder.
inline constexpr std::string_view about_file = "about.txt";
inline constexpr std::string_view terms_file = "terms_of_use.txt";

struct PublicText {
  std::string text;   // With plain line ends. Empty if there is no such file, or it has a fault.
  std::string fault;  // For the admin.
};

[[nodiscard]] PublicText read_public_text(const config::Project& project, std::string_view file);

}  // namespace allot::project
