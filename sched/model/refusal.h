#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/plan_class.h"

namespace allot {

// Why work was not sent. They are in order, and `no_jobs` is the last.
enum class Reason : std::uint8_t {
#define REASON(name, title, wording, advice) name,
#include "model/reasons.def"
#undef REASON
};

// The log and the volunteer's message are both worded from this.
struct Refusal {
  Reason reason = Reason::no_jobs;
  double needed = 0;  // Or the limit. In the reason's own unit: bytes, seconds, tasks, a version.
  double found = 0;
  const Requirement* requirement = nullptr;  // For Reason::requirement; points into the catalog.
  std::string_view reservation;              // For Reason::reserved; likewise.
};

using Verdict = std::optional<Refusal>;  // Nothing means yes.

}  // namespace allot
