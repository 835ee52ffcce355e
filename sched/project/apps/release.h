// From the files and folders that an admin names to those that a version publishes.
#pragma once

#include "project/apps/apps.h"

namespace allot::project {

// In the document of a version, for each name that one of its bundles puts beside the program.
inline constexpr const char* bundled_name_element = "allot_bundled";

// Its content, less the byte order mark or CRLF that would keep a script from starting.
[[nodiscard]] std::string runnable(const fs::path& file);

[[nodiscard]] bool takes_instructions(std::string_view program);

// Throws with a message for the admin.
[[nodiscard]] Release release_of(const NewVersion& wanted);

}  // namespace allot::project
