// Files of any size, in the stock layout. Everything throws with the path in its message.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/project.h"
#include "project/files/disk.h"

namespace allot::project {

// Whether `name` is one file's, and can name nothing outside its folder.
[[nodiscard]] bool is_safe_file_name(std::string_view name);

// "3a2/name": the folder is the one that the name hashes to. Throws unless the name is safe.
[[nodiscard]] std::string hashed_name(const config::Project& project, const std::string& name);

[[nodiscard]] fs::path input_path(const config::Project& project, const std::string& name);
[[nodiscard]] fs::path upload_path(const config::Project& project, const std::string& name);

// In order, and without the hidden ones that editors and file managers leave behind.
[[nodiscard]] std::vector<fs::path> visible_entries(const fs::path& folder);

// The places of an upload that is still arriving, of one that is being finished or sealed, and of
// an archive's contents while scripts look at them. No upload's own name starts with a dot.
[[nodiscard]] fs::path partial_path(const config::Project& project, const std::string& name);
[[nodiscard]] fs::path draft_path(const config::Project& project, const std::string& name);
[[nodiscard]] fs::path unpacked_path(const config::Project& project, const std::string& name);

void stream_file(const fs::path& path, const Sink& sink);
[[nodiscard]] std::string file_md5(const fs::path& path);

[[nodiscard]] bool is_read_only(const fs::path& path);
void make_read_only(const fs::path& path);

// Leaves the first `skipped` bytes of both out.
[[nodiscard]] bool same_content(const fs::path& a, const fs::path& b, std::size_t skipped = 0);

// Both create missing folders, and leave the content on the disk. The second is for a file that
// never changes: on the same file system it only gives it another name.
void copy_durably(const config::Project& project, const fs::path& from, const fs::path& to);
void share_file(const config::Project& project, const fs::path& from, const fs::path& to);

}  // namespace allot::project
