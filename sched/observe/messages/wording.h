// Refusals in words, for the log and the volunteer alike.
#pragma once

#include <string>

#include "model/catalog.h"
#include "model/hosts/host.h"
#include "model/hosts/request.h"
#include "model/refusal.h"

namespace allot::observe {

// A clause without capital or full stop: "needs 6 GB of GPU memory, this card has 4 GB".
[[nodiscard]] std::string describe(const Refusal& refusal);

// A clause for a current version that is not among a plan's candidates.
[[nodiscard]] std::string_view why_not_assessed(const AppVersion& version, const Request& request);

// One entry of model/reasons.def.
struct ReasonText {
  std::string_view name;
  std::string_view title;
  std::string_view wording;
  std::string_view advice;
};

[[nodiscard]] const ReasonText& text_of(Reason reason);
[[nodiscard]] inline std::string_view name_of(Reason reason) { return text_of(reason).name; }

// The title of the reason of that name, or of "unknown_key" or "banned".
[[nodiscard]] std::string_view title_of(std::string_view reason);

// "CPU", "NVIDIA GPU", or another maker's own name.
[[nodiscard]] std::string resource_name(const Host& host, Resource resource);

// 72005 as "7.20.5".
[[nodiscard]] std::string three_part_version(double version);

}  // namespace allot::observe
