#pragma once

#include "base/files.h"
#include "model/units.h"

namespace allot::chaos {

// Turns an empty folder into a file system in memory, which only this process and its children see.
// Make it before any thread is started.
class SmallDisk {
 public:
  explicit SmallDisk(fs::path folder);
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk();

  // False where the system allows no mount namespace. The folder is then an ordinary one.
  [[nodiscard]] bool can_fill() const { return mounted_; }

  // These take away its free space, and give it back.
  void leave_free(Bytes space) const;
  void make_room() const;

  [[nodiscard]] Bytes free_space() const { return {static_cast<double>(fs::space(folder_).free)}; }

 private:
  [[nodiscard]] bool resize(const std::string& size) const;

  fs::path folder_;
  bool mounted_ = false;
};

}  // namespace allot::chaos
