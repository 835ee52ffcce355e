// The calls that cancel, retry and delete.
#pragma once

#include "api/endpoints.h"

namespace allot::api {

[[nodiscard]] Json cancel(const Desk& desk, const Call& call);
[[nodiscard]] Json retry(const Desk& desk, const Call& call);
[[nodiscard]] Json delete_batch(const Desk& desk, const Call& call);

}  // namespace allot::api
