// Finding what a user has named. Everything throws with a message that offers the nearest name.
#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "db/batches/batches.h"

namespace allot::batches {

[[nodiscard]] db::Batch batch_named(db::Connection& connection, const std::string& name);

struct Named {
  std::vector<db::Batch> batches;
  std::vector<WorkunitId> jobs;
};

// `verb` says what has not been done if one is unknown, as in "cancelled".
[[nodiscard]] Named batches_and_jobs(db::Connection& connection,
                                     const std::vector<std::string>& names, std::string_view verb);

// "1 job", "12000 jobs".
[[nodiscard]] std::string jobs_counted(auto count) {
  return fmt::format("{} job{}", count, count == 1 ? "" : "s");
}

}  // namespace allot::batches
