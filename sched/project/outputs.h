// The files that a stored job or copy names.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/life_records.h"

namespace allot::project {

struct Output {
  fs::path path;  // Where it is uploaded to.
  std::string logical_name;
  bool optional = false;
  bool compared = true;
  bool gzipped = false;
};

// In the template's order. Throws if a name would lead out of its folder.
[[nodiscard]] std::vector<Output> outputs_of(const config::Project& project,
                                             const life::Copy& copy);

// The paths of those that exist, as a script's arguments.
[[nodiscard]] std::vector<std::string> uploaded_paths(const config::Project& project,
                                                      const life::Copy& copy);

// Removes the inputs and uploads that are ready for it, but for those marked <no_delete/>.
void delete_files(const config::Project& project, const life::Work& work);

}  // namespace allot::project
