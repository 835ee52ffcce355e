// Copying a batch's answers out of the results folder.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/batches/batches.h"

namespace allot::project {

struct Collection {
  std::size_t copied = 0;
  std::vector<std::string> missing;  // Jobs that are done, and whose answers are not there whole.
};

// Each job that is done gets a folder in `folder`, under the name of its input or its number.
// The manifest there lists every job.
[[nodiscard]] Collection collect(db::Connection& connection, const config::Project& project,
                                 const db::Batch& batch, const fs::path& folder);

}  // namespace allot::project
