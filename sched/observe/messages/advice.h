#pragma once

#include <string_view>

#include "model/refusal.h"

namespace allot::observe {

// What the volunteer can change, as a sentence. Empty if the refusal says it all, or nothing helps.
[[nodiscard]] std::string_view advice_for(const Refusal& refusal);

}  // namespace allot::observe
