// The jobs that `allot submit` describes: so many, or one for each entry of a folder or row of a
// table.
#pragma once

#include <optional>
#include <string>

#include "project/apps/abilities.h"
#include "project/jobs/batch_spec.h"

namespace allot::project {

struct Sweep {
  std::size_t count = 1;
  fs::path each;               // A job for each file in this folder, or for each folder in it.
  std::string input_name;      // What such a file is called in the job's folder.
  Arguments arguments;         // "{n}" is the job's number, from 1, and "{input}" its own files.
  fs::path table;              // A job for each row. "{x}" is then its cell in the column x.
  bool decimal_comma = false;  // A cell such as 0,5 becomes 0.5.
};

// Counts the bytes that are put in place of a job's marks, which could otherwise fill the memory.
// Throws SubmitError once they are far more than a job can have.
class Expansion {
 public:
  [[nodiscard]] std::string of(std::string text);

 private:
  std::size_t bytes_ = 0;
};

// The template, if any, names the files. Throws SubmitError, here or when a job is described.
[[nodiscard]] JobList jobs_of(const Sweep& sweep,
                              const std::optional<InputTemplate>& input_template = {},
                              std::size_t shared_inputs = 0, const Abilities& abilities = {});

}  // namespace allot::project
