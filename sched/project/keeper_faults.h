#pragma once

#include <string_view>

namespace allot::project {

// In the project's folder, while the keeper of its servers fails at something. It has a line for
// each fault.
inline constexpr std::string_view keeper_faults_file = "run/keeper_faults";

}  // namespace allot::project
