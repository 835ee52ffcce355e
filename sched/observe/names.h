// Names of versions as the pages and the commands show them.
#pragma once

#include <string>
#include <string_view>

#include "model/catalog.h"
#include "model/plan.h"

namespace allot::observe {

// "AV#32", or "anonymous version 105".
[[nodiscard]] std::string version_label(const Candidate& candidate);

// "1.05 x86_64-pc-linux-gnu avx2".
[[nodiscard]] std::string build_name(int number, std::string_view platform,
                                     std::string_view plan_class);

// "factor 1.01", with its plan class and platform where those tell it from another.
[[nodiscard]] std::string version_name(const App& app, const AppVersion& version);

// "the benchmark", "the host's reports".
[[nodiscard]] std::string_view source_name(SpeedSource source);

}  // namespace allot::observe
