#pragma once

#include "web/pages/view.h"

namespace allot::web {

// The project at a glance.
[[nodiscard]] http::Response status_page(const View& view, const diagnose::Findings& findings);

}  // namespace allot::web
