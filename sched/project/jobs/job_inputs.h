// From the inputs that a submitter names to the files that clients download.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "project/jobs/batch_spec.h"
#include "project/jobs/staging.h"
#include "wrapping/instructions.h"

namespace allot::project {

struct JobInput {
  wrapping::Instructions::Input place;
  fs::path source;
  StagedFile file;                    // Unset for one that stays on another server.
  std::optional<StagedFile> gzipped;  // If its template asks for that.
  bool is_shared = false;             // Other jobs may have it too.
};

enum class Folders : std::uint8_t {
  packed,   // One archive, for the wrapper to unpack.
  listed,   // Each file at any depth.
  visible,  // The same, without hidden ones.
};

// The files are not read yet. Throws SubmitError for one that is missing or no plain file.
// `places` are those of a template from these inputs on.
[[nodiscard]] std::vector<JobInput> list_inputs(std::span<const InputSpec> inputs, Folders folders,
                                                std::span<const InputTemplate::File* const> places);

// Sorted paths from the folder. Throws SubmitError if there is none.
[[nodiscard]] std::vector<std::string> files_in(const fs::path& folder, bool with_hidden);

[[nodiscard]] Content content_of(const JobInput& input);
[[nodiscard]] Content gzipped(Content content);

}  // namespace allot::project
