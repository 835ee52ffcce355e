#pragma once

#include <string>
#include <string_view>

#include "model/units.h"

namespace allot::observe {

// What opens a host's log for its owner. It starts with the host's id, and reveals nothing of the
// account key.
[[nodiscard]] std::string owner_token(std::string_view account_key, HostId host);

}  // namespace allot::observe
