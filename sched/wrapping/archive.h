// Folders as single files, which is all that BOINC can transfer.
//
// An archive is a tar file whose first member is the empty file ".allot-archive". It holds files
// and folders only, in the order of their names and without times or owners. So equal folders give
// equal bytes, whoever packs them and when.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct archive;

namespace allot::wrapping {

namespace fs = std::filesystem;

using Sink = std::function<void(std::string_view)>;

// Everything under the folder, as sorted paths from it. Links are followed. Throws for whatever is
// neither a file nor a folder.
[[nodiscard]] std::vector<std::string> tree_of(const fs::path& folder);

[[nodiscard]] bool is_pattern(std::string_view output);

// Whether `path` is the output of that name, matches it as a shell's pattern, or lies under either.
[[nodiscard]] bool belongs_to(const std::string& output, const std::string& path);

// The paths under `root` that belong to the output, and the folders that lead to them.
[[nodiscard]] std::vector<std::string> select_output(const fs::path& root,
                                                     const std::string& output);

// `paths` are from `root`, as either of the above gives them.
void pack(const fs::path& root, const std::vector<std::string>& paths, const Sink& sink);

[[nodiscard]] bool is_archive(const fs::path& file);

class BadArchive : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Reads an archive that anybody may have made. A member's path never leads out of the folder, comes
// once, and follows that of its parent. The contents are never longer than the archive. Anything
// else throws BadArchive.
class ArchiveReader {
 public:
  struct Member {
    std::string path;
    bool is_folder = false;
    bool executable = false;
    std::uintmax_t size = 0;
  };

  explicit ArchiveReader(const fs::path& file);

  [[nodiscard]] std::optional<Member> next();

  // The content of the member that next() gave.
  void read(const Sink& sink);

 private:
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::uintmax_t bytes_left_;
  std::set<std::string> folders_{""};
  std::set<std::string> seen_;
};

}  // namespace allot::wrapping
