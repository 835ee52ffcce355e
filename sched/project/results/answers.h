// What becomes of an ended job's uploads. Whatever cannot be done for now throws.
#pragma once

#include <set>
#include <string>

#include "db/core/connection.h"
#include "model/jobs/app_terms.h"
#include "model/jobs/workunit.h"
#include "project/apps/scripts.h"

namespace allot::project {

// Hands the job to the app's script, or puts its answer in the results folder, and returns what
// that then holds. A failed job's uploads are set aside. After a crash it may be done again.
// The folders that it adds to `unsynced` must be synced before the job is recorded as done.
[[nodiscard]] Extent assimilate(db::Connection& connection, const Workunit& workunit,
                                const Handling& handling, const Scripts& scripts,
                                std::set<fs::path>& unsynced);

// Drops the oldest uploads of failed jobs while they pass their bound, or the disk is short.
void trim_failed_uploads(db::Connection& connection, const config::Project& project);

void drop_failed_uploads(db::Connection& connection, const config::Project& project,
                         const std::string& batch, const std::string& job);

// Holds a folder for each job that has its answer.
[[nodiscard]] fs::path results_folder(const config::Project& project, const std::string& batch);
[[nodiscard]] fs::path answer_folder(const config::Project& project, const std::string& batch,
                                     const std::string& job);

// Holds a folder for each of the job's tasks that uploaded something.
[[nodiscard]] fs::path failed_uploads_folder(const config::Project& project,
                                             const std::string& batch, const std::string& job);

[[nodiscard]] Extent extent_of(const fs::path& folder);
[[nodiscard]] bool is_whole_answer(const Extent& found, const Extent& noted);

// Where the answer of a purged job goes when another job takes its name, for the nth time.
[[nodiscard]] fs::path folder_set_aside(fs::path folder, int ordinal);

}  // namespace allot::project
