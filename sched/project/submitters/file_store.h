// The files that a submitter has sent ahead of a submission, each under its SHA-256.
//
// It is a cache, since a submission copies what it needs. A file goes when it has not been used for
// a week, or sooner when its owner's quota is wanted for another. The folder is the only record.
// It also holds the files of physical_files.h, which stay for as long as they have been promised.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "project/files/disk.h"

namespace allot::project {

// What the smallest file counts against the quota, in bytes.
inline constexpr double least_file_cost = 4096;

[[nodiscard]] bool is_sha256(std::string_view text);
[[nodiscard]] std::string file_sha256(const fs::path& path);

// How the names start of a store's named files, and of the folders that hold them for batches.
inline constexpr std::string_view named_file_prefix = "named.";
inline constexpr std::string_view batch_hold_prefix = "batch.";

// It need not exist.
[[nodiscard]] fs::path store_folder(const config::Project& project, UserId owner);

// Every member throws SubmitError for a refusal, or NoRoom. `room` is the bytes that the store may
// take.
class FileStore {
 public:
  struct State {
    bool is_whole = false;
    std::uintmax_t received = 0;
  };

  FileStore(const config::Project& project, UserId owner);

  // Asking counts as a use.
  [[nodiscard]] State look_up(const std::string& sha256) const;
  [[nodiscard]] fs::path path_of(const std::string& sha256) const;

  // Takes bytes from `read` until that ends, as those from `offset` on of a file of that size. What
  // has arrived is kept. The file is whole once it has its size, and the right digest.
  State receive(const std::string& sha256, std::uintmax_t size, std::uintmax_t offset,
                const std::function<std::size_t(std::span<char>)>& read, double room);

  // Many small ones at once. Returns their digests.
  std::vector<std::string> add(const std::vector<std::string>& contents, double room);

  // A new empty folder beside the files, on their disk. Its maker removes it.
  [[nodiscard]] fs::path make_workspace() const;

  // Counts that many bytes against the quota for as long as the descriptor is open. It makes the
  // file `mark` in the store's folder, which the caller removes.
  [[nodiscard]] Descriptor reserve(const fs::path& mark, std::uintmax_t bytes, double room) const;

 private:
  // Call it with the folder's lock.
  void make_room(double bytes, double room, const fs::path& spared) const;

  const config::Project& project_;
  fs::path folder_;
};

// Removes what has not been used for a week, and the workspaces of servers that died.
std::size_t sweep_file_stores(const config::Project& project);

}  // namespace allot::project
