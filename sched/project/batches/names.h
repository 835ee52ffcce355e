// Finding what a requester has named, among what it reaches. Whatever is another's does not exist.
// Everything throws SubmitError, with a message that offers the nearest name.
#pragma once

#include <string>
#include <vector>

#include "db/batches/job_records.h"
#include "project/submitters/requester.h"

namespace allot::project {

// The admin may also give its number.
[[nodiscard]] db::Batch batch_named(db::Connection& connection, const Requester& requester,
                                    const std::string& name);

// With its attempts' whole reports, unless it has been purged. The name may be one of its tasks'.
[[nodiscard]] db::JobRecord job_named(db::Connection& connection, const Requester& requester,
                                      const std::string& name);

struct FoundJob {
  db::Batch batch;
  db::JobRecord record;
};

// Among a submitter's batches. This one throws nothing.
[[nodiscard]] std::optional<FoundJob> purged_job_of(db::Connection& connection,
                                                    const Requester& requester,
                                                    const std::string& name);

struct Named {
  std::vector<db::Batch> batches;
  std::vector<WorkunitId> jobs;
};

// `verb` says what has not been done if one is unknown, as in "cancelled".
[[nodiscard]] Named batches_and_jobs(db::Connection& connection, const Requester& requester,
                                     const std::vector<std::string>& names, std::string_view verb);

}  // namespace allot::project
