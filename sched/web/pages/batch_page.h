#pragma once

#include "db/batches/outcomes.h"
#include "web/pages/view.h"

namespace allot::web {

// Of the batch whose id is the query's `batch`.
[[nodiscard]] http::Response batch_page(const View& view);

// For meter.html.
[[nodiscard]] Json progress_meter(const db::BatchProgress& at);

}  // namespace allot::web
