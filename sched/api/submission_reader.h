// From the body of a submission to what `allot submit` would have made of its options. Pure.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "api/json.h"
#include "project/sweeps/request.h"

namespace allot::api {

// What must lie at a path.
struct Placement {
  bool is_folder = false;
  std::string sha256;       // A dry run may give only
  std::uintmax_t size = 0;  // this in its place.
  bool executable = false;
};

struct RemoteSubmission {
  project::SubmitRequest request;
  std::map<std::string, Placement> layout;  // By paths from the workspace. Parents come first.
  std::string input_template;               // The texts of these two.
  std::string output_template;
};

// Each input gets a numbered folder in `workspace`, and no path leads out of that. Throws
// SubmitError.
[[nodiscard]] RemoteSubmission read_submission(const Json& body, const fs::path& workspace);

// A message, with the inputs' paths as their sender knows them.
[[nodiscard]] std::string without_workspace(std::string text, const fs::path& workspace);

}  // namespace allot::api
