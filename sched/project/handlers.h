// Looking at a job's outputs, and taking its answer. Whatever cannot be done for now throws.
#pragma once

#include <string>

#include "db/connection.h"
#include "project/quorum.h"
#include "project/scripts.h"

namespace allot::project {

// Looking at a copy makes its files read-only, so that its host cannot change them afterwards.
// `scripts` must outlive the examiner.
[[nodiscard]] life::Examiner examiner_for(const life::Handling& handling, const Scripts& scripts);

// Hands the ended job to the app's script, or puts its answer in the results folder. Doing it again
// after a crash leaves that folder as if it had been done once.
void assimilate(db::Connection& connection, const life::Work& work, const life::Handling& handling,
                const Scripts& scripts);

// Holds a folder for each job that has its answer.
[[nodiscard]] fs::path results_folder(const config::Project& project, const std::string& batch);

// "too many errors", for the bits of a failed job.
[[nodiscard]] std::string describe_failures(unsigned failures);

}  // namespace allot::project
