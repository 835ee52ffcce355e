// Saving a running project in one file, and making a project from that file.
#pragma once

#include <optional>

#include "config/project.h"
#include "db/core/connection.h"

namespace allot::stack {

// The file has its name only once it is whole and on the disk, and only its owner can read it. It
// may replace an earlier backup, but no other file.
//
// The database is saved as it is at one moment, and the folder afterwards. No file is deleted in
// between, so every file that the saved database needs is in the saved folder.
void make_backup(db::Connection& connection, const config::Project& project, const fs::path& file);

// `folder` must be empty or missing, and is left so after a failure. The tables go into the empty
// database that `own_database` names, or else into a new private one. So the project that the
// backup was made of is never touched. Nothing is left running.
void restore_backup(const fs::path& file, const fs::path& folder,
                    const std::optional<DatabaseLogin>& own_database);

}  // namespace allot::stack
