// Which hosts get a version that is being rolled out.
#pragma once

#include "model/catalog.h"

namespace allot::policy {

// From 0 to below 100. A host is in every share that is greater. Each version has other hosts
// first, and even a small fleet is spread evenly.
[[nodiscard]] double place_in_rollout(HostId host, AppId app, int version_number);

[[nodiscard]] bool is_in_share(HostId host, const AppVersion& version);

// Whether a later version for the same platform and class takes its place on the host.
[[nodiscard]] bool is_replaced(const AppVersion& version, const App& app, HostId host,
                               bool allow_beta);

// The latest earlier one for the same platform and class, and one that can be sent if there is any.
[[nodiscard]] const AppVersion* predecessor_of(const AppVersion& version, const App& app);

}  // namespace allot::policy
