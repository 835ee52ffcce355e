// Finding what has been kept for long enough.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "db/core/connection.h"

namespace allot::db {

struct RestingJob {
  WorkunitId id{};
  int batch = 0;
  bool has_answer = false;
  TimePoint last_change;
};

// Those that no daemon is due to look at, among the next `most` workunits that were made before
// that time. Repeated calls go round them all.
[[nodiscard]] std::vector<RestingJob> next_resting_jobs(Connection& connection,
                                                        TimePoint made_before, std::size_t most);

void drop_assignments_of(Connection& connection, const std::vector<WorkunitId>& jobs);

// Removes some of the messages from and to hosts that have been handled, and are older.
void purge_messages(Connection& connection, TimePoint before);

// Inputs by their names, and output templates by their paths from the project's folder.
struct JobFiles {
  std::set<std::string> inputs;
  std::set<std::string> templates;

  [[nodiscard]] bool empty() const { return inputs.empty() && templates.empty(); }
};

// The files that purged jobs have left, and that others may still use.
void note_spare_files(Connection& connection, const JobFiles& files);
[[nodiscard]] JobFiles spare_files(Connection& connection, std::size_t most);
void forget_spare_files(Connection& connection, const JobFiles& files);

[[nodiscard]] WorkunitId newest_workunit(Connection& connection);

// Visits the text and the output template of some workunits after that one, in order. Returns the
// last, or `after` if there is none.
WorkunitId visit_next_jobs(
    Connection& connection, WorkunitId after,
    const std::function<void(const std::string& xml, const std::string& outputs)>& visit);

}  // namespace allot::db
