#pragma once

#include "db/reports/host_lists.h"
#include "web/pages/view.h"

namespace allot::web {

// The query's `hosts` may be "failing" or "silent". It may also have a refusal's `reason`, a `name`
// or an id to search for, and the id `after` which the page begins.
[[nodiscard]] http::Response host_list_page(const View& view);

// For host_table.html.
[[nodiscard]] Json host_rows(const View& view, std::vector<db::HostLine> hosts);

}  // namespace allot::web
