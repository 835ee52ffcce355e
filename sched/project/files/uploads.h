// The stock upload protocol: a client asks how much of a file has arrived, and sends the rest.
//
// A file gets its name only when it is whole and has the checksum that its sender announced. It is
// read-only from then on, and no later request changes it.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "config/project.h"
#include "db/allot/uploads.h"

namespace allot::project {

struct UploadReply {
  enum class Status : std::int8_t { give_up = -1, done = 0, try_later = 1 };

  Status status = Status::done;
  std::string message;  // For the volunteer.
  std::string cause;    // For the log, if the fault is the server's.
  std::uintmax_t size = 0;

  [[nodiscard]] std::string text() const;
};

// Says whether a file of that name is needed. It may throw.
using NeedForUpload = std::function<db::UploadNeed(const std::string& name)>;

// Takes the request from `read`, which returns 0 at its end, and writes it to the disk as it comes.
// What arrived of an interrupted file is kept. `done` means that the file is on the disk.
[[nodiscard]] UploadReply receive_upload(const config::Project& project,
                                         const std::function<std::size_t(std::span<char>)>& read,
                                         const NeedForUpload& need_for);

// The file, and whatever there is of it under other names.
void remove_upload(const config::Project& project, const std::string& name);

}  // namespace allot::project
