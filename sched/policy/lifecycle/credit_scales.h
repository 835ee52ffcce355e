// The validator's credit is a task's peak FLOPs times its version's scale, so that all versions of
// an app earn alike.
#pragma once

#include <map>
#include <optional>

#include "model/catalog.h"

namespace allot::policy {

struct CreditScales {
  double reference = 0;                    // `app.min_avg_pfc`.
  std::map<VersionId, double> by_version;  // `app_version.pfc_scale`.
};

// Nothing while the app has too few measured versions to compare.
[[nodiscard]] std::optional<CreditScales> credit_scales(const App& app);

}  // namespace allot::policy
