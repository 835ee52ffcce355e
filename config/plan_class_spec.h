#pragma once

#include <string_view>

#include "config/source_file.h"
#include "model/plan_class.h"

namespace allot::config {

// Reads plan_class_spec.xml. A fault in one class disables that class alone.
[[nodiscard]] PlanClassFile read_plan_classes(std::string_view text, Faults& faults);

}  // namespace allot::config
