// Homogeneous redundancy: all copies of a job go to hosts that do their arithmetic alike.
#pragma once

#include "model/catalog.h"
#include "model/hosts/host.h"

namespace allot::policy {

// As `workunit.hr_class` has it. 0 if the host fits no class, or the app has none.
[[nodiscard]] int redundancy_class(const Host& host, Redundancy type);

}  // namespace allot::policy
