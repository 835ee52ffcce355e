#pragma once

#include <optional>
#include <string_view>

#include "model/plan_class.h"

namespace allot::policy {

// The class that a name stands for in a project without plan_class_spec.xml.
[[nodiscard]] std::optional<PlanClass> builtin_class(std::string_view name);

}  // namespace allot::policy
