// What the database knows of uploaded files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "db/core/connection.h"

namespace allot::db {

enum class UploadNeed : std::uint8_t {
  awaited,   // Its task can still be reported.
  reported,  // What has arrived by now is all that counts.
  none,      // Its job's files have been released, or no task has such an output.
};

[[nodiscard]] UploadNeed need_for_upload(Connection& connection, const std::string& file);
[[nodiscard]] bool is_output_of_a_task(Connection& connection, const std::string& file);

// Folders of failed jobs' uploads.

struct FailedUploads {
  std::string folder;
  std::int64_t bytes = 0;
};

void add_failed_uploads(Connection& connection, const FailedUploads& kept);
void forget_failed_uploads(Connection& connection, const std::string& folder);
void forget_failed_uploads_in(Connection& connection, const std::string& batch_folder);
[[nodiscard]] std::int64_t failed_upload_bytes(Connection& connection);
[[nodiscard]] std::optional<FailedUploads> oldest_failed_uploads(Connection& connection);

}  // namespace allot::db
