// What a submission would add, without adding it.
#pragma once

#include "db/batches/batches.h"
#include "project/jobs/submission.h"

namespace allot::project {

struct Preview {
  struct Job {
    std::string name;
    Arguments arguments;
    std::vector<std::string> inputs;  // As the program finds them.
    bool present = false;             // A job has that name already.
  };

  std::vector<Job> jobs;
  db::NewJob first;  // For its figures.
  std::vector<std::string> outputs;
  std::vector<std::string> warnings;
};

// Makes the first `most` jobs as submit() would, and so throws what that would throw for them.
[[nodiscard]] Preview preview(db::Connection& connection, const config::Project& project,
                              BatchSpec spec, std::size_t most);

}  // namespace allot::project
