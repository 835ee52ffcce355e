// Who asks about batches: the admin, who reaches all of them, or a submitter. Pure.
//
// A submitter's batches and jobs are stored under names that start with "u<id>.". So two submitters
// can use one name, and nothing that goes by names, such as the results folder, confuses them. The
// submitter never sees that prefix, and the admin always does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "db/batches/submitters.h"

namespace allot::project {

struct Requester {
  std::optional<db::Submitter> submitter;  // None for the admin.

  [[nodiscard]] std::string prefix() const;
  [[nodiscard]] std::string stored_name(std::string_view own) const;
  [[nodiscard]] std::string own_name(std::string_view stored) const;

  // A message, with own names in place of stored ones.
  [[nodiscard]] std::string retold(std::string_view text) const;

  [[nodiscard]] bool reaches(const db::Batch& batch) const;
};

}  // namespace allot::project
