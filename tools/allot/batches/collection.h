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

// Throws if the folder has been used for another batch. `overview` is the batch's object.
void require_own_folder(const Json& overview, const fs::path& folder);

// Each job that is done gets a folder in `folder`, under the name of its input or its number. The
// manifest there lists every job. `batch` is its name as the user gave it.
[[nodiscard]] Collection collect(Service& service, const std::string& batch, const Json& overview,
                                 const fs::path& folder);

}  // namespace allot::batches
