// Copying a batch's answers into a folder of the user's.
#pragma once

#include <string>
#include <vector>

#include "batches/service.h"

namespace allot::batches {

struct Collection {
  std::int64_t copied = 0;
  std::vector<std::string> missing;  // Jobs that are done, and whose answers are not there whole.
};

// Each job that is done gets a folder in `folder`, under the name of its input or its number. The
// manifest there lists every job. `batch` is as the user gave it, and `title` as the server has it.
[[nodiscard]] Collection collect(Service& service, const std::string& batch,
                                 const std::string& title, const fs::path& folder);

}  // namespace allot::batches
