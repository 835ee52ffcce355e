#pragma once

#include <optional>
#include <string_view>

#include "model/catalog.h"
#include "model/plan_class.h"
#include "model/settings.h"

namespace allot::policy {

// What a class's name stands for. With a `file`, the built-in classes are gone.
[[nodiscard]] std::optional<PlanClass> define_class(std::string_view name,
                                                    const std::optional<PlanClassFile>& file);

// Fills in the derived members of every version.
void complete(Catalog& catalog, const std::optional<PlanClassFile>& file);

// Applies the options that stand in for a column of every app.
void apply_settings(Catalog& catalog, const Settings& settings);

// The stock tools' guess at what a class runs on, for one whose definition is unknown.
[[nodiscard]] Processor processor_named_by(std::string_view plan_class);

}  // namespace allot::policy
