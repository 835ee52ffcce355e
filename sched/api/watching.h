// The calls that show an account and its batches.
#pragma once

#include "api/endpoints.h"

namespace allot::api {

[[nodiscard]] Json show_account(const Desk& desk, const Call& call);
[[nodiscard]] Json list_batches(const Desk& desk, const Call& call);
[[nodiscard]] Json show_batch(const Desk& desk, const Call& call);
[[nodiscard]] Json show_progress(const Desk& desk, const Call& call);
[[nodiscard]] Json explain_batch(const Desk& desk, const Call& call);

}  // namespace allot::api
