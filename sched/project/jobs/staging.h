// A submission's input files, on their way to the download folder.
//
// They are written to download/.staging/<token>/ while nothing is locked, and get their public
// names as second links. Unless the submission commits, they lose those again: at once, or by the
// next sweep if its process was killed.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "db/core/connection.h"
#include "project/files/disk.h"

namespace allot::project {

using Content = std::function<void(const Sink&)>;

struct StagedFile {
  std::string md5;
  std::uintmax_t size = 0;
  fs::path draft;  // Empty if it was only measured.
};

[[nodiscard]] StagedFile measure(const Content& content);

// Must outlive the submission's transaction. Every member may throw, also NoRoom.
class Staging {
 public:
  // It stages no more than `room` bytes, which is what a submitter's quota has left.
  Staging(db::Connection& connection, const config::Project& project, double room);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] StagedFile stage(const Content& content);

  // A name is a path from the download folder. It follows from its file's content, so a file that
  // has it already is the right one. The first says whether there is one.
  [[nodiscard]] bool adopt(const std::string& name);
  void publish(const StagedFile& file, const std::string& name);

  void commit(db::Transaction& transaction);

 private:
  [[nodiscard]] bool adopt_in_turn(const std::string& name);

  db::Connection& connection_;
  const config::Project& project_;
  double room_;
  double staged_ = 0;
  std::string token_;
  Descriptor lock_;  // Shows that we are alive. Taken with the first file.
  std::size_t drafts_ = 0;
  std::set<fs::path> changed_folders_;
};

// Removes what killed submissions have left.
void sweep_staging(db::Connection& connection, const config::Project& project);

}  // namespace allot::project
