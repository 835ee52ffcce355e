// Removing the rows of jobs that ended long ago. What a batch's manifest says of each is archived.
#pragma once

#include <functional>

#include "config/project.h"
#include "db/core/connection.h"

namespace allot::project {

// What a step of housekeeping has to work with. Only one may run at a time.
struct Housekeeping {
  db::Connection& connection;
  const config::Project& project;
  TimePoint now;
  std::function<bool()> interrupted;

  [[nodiscard]] Seconds retention() const { return project.options.scheduling.purge_after; }
};

[[nodiscard]] bool purges(const config::Project& project);

// Since when the project has purged without a break. A project that had jobs before then keeps them
// for a whole period from that time, and keeps the uploads that it had for good.
[[nodiscard]] TimePoint start_of_purging(const Housekeeping& step);
void note_break_in_purging(db::Connection& connection);

// Whether some job has had an output marked <no_delete/>. Such a file looks like a stray.
[[nodiscard]] bool has_had_lasting_uploads(db::Connection& connection);

// Looks at the next few thousand jobs, and returns how many it has purged. It passes over a batch
// that is being submitted to or deleted.
std::size_t purge_jobs(const Housekeeping& step);

}  // namespace allot::project
