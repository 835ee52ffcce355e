// Files of any size, in the stock layout. Everything throws with the path in its message.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/project.h"

namespace allot::project {

// Whether `name` is one file's, and can name nothing outside its folder.
[[nodiscard]] bool is_safe_file_name(std::string_view name);

// "3a2/name": the folder is the one that the name hashes to. Throws unless the name is safe.
[[nodiscard]] std::string hashed_name(const config::Project& project, const std::string& name);

[[nodiscard]] fs::path input_path(const config::Project& project, const std::string& name);
[[nodiscard]] fs::path upload_path(const config::Project& project, const std::string& name);

// In order, and without the hidden ones that editors and file managers leave behind.
[[nodiscard]] std::vector<fs::path> visible_entries(const fs::path& folder);

[[nodiscard]] std::string file_md5(const fs::path& path);

// Leaves the first `skipped` bytes of both out.
[[nodiscard]] bool same_content(const fs::path& a, const fs::path& b, std::size_t skipped = 0);

// Creates missing folders. Once it returns the copy is on the disk, and there never is a part of
// one.
void copy_durably(const fs::path& from, const fs::path& to);

}  // namespace allot::project
