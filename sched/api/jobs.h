// The calls that show jobs.
#pragma once

#include "api/endpoints.h"

namespace allot::api {

[[nodiscard]] Json list_jobs(const Desk& desk, const Call& call);
[[nodiscard]] Json show_job(const Desk& desk, const Call& call);

}  // namespace allot::api
