// A batch's figures in words, from the object that the server has for them.
#pragma once

#include <fmt/format.h>

#include "base/text.h"
#include "batches/service.h"
#include "cli/output.h"

namespace allot::batches {

// A member of an object. The text is empty for null, and is made safe for a terminal.
[[nodiscard]] inline std::int64_t count_in(const Json& json, const char* name) {
  return json.at(name);
}
[[nodiscard]] inline std::string shown(const Json& json, const char* name) {
  return printable(valid_utf8(api::text_or_empty(json.at(name))));
}

// "1 job", "12000 jobs".
[[nodiscard]] inline std::string jobs_counted(std::int64_t count) {
  return fmt::format("{} job{}", count, count == 1 ? "" : "s");
}

// "36 done, 12 failed, 4 running, 8 waiting".
[[nodiscard]] std::string counts_of(const Json& batch);

// "sweep has 60 jobs: ", those counts, and a full stop.
[[nodiscard]] std::string summary_of(const Json& batch);

// "14 jobs a minute, about 2 min left". Empty while no job has ended.
[[nodiscard]] std::string pace_of(const Json& batch);

// Why the batch is paused, and how to go on.
[[nodiscard]] std::string pause_text(const Json& batch);

}  // namespace allot::batches
