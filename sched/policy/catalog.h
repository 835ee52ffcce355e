#pragma once

#include <optional>
#include <string_view>

#include "model/catalog.h"
#include "model/plan_class.h"

namespace allot::policy {

// What a class's name stands for. With a `file`, the built-in classes are gone.
[[nodiscard]] std::optional<PlanClass> define_class(std::string_view name,
                                                    const std::optional<PlanClassFile>& file);

// Fills in the derived members of every version.
void complete(Catalog& catalog, const std::optional<PlanClassFile>& file);

// The stock tools' guess at what a class runs on, for one whose definition is unknown.
[[nodiscard]] Processor processor_named_by(std::string_view plan_class);

}  // namespace allot::policy
