// Looking after a batch, so that it ends soon.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/core/connection.h"
#include "model/jobs/batch_outlook.h"

namespace allot::project {

struct AddedBackup : Backup {
  std::string job_name;
};

// Renews the outlook by which its jobs are sent, and returns the backup copies that it wants now.
// It does nothing unless the project finishes batches.
std::vector<Backup> renew_outlook(db::Connection& connection, const config::Project& project,
                                  int batch, TimePoint now);

// Renews the outlook, and adds those backup copies. Call it outside a transaction.
std::vector<AddedBackup> look_after(db::Connection& connection, const config::Project& project,
                                    int batch, TimePoint now);

}  // namespace allot::project
