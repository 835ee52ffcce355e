// What get_output.php serves, from the results folder.
#pragma once

#include "base/http.h"
#include "web/submitters/stock/lookup.h"

namespace allot::web::stock {

// Whether the query's auth_str shows that its sender has that key. Pure, and throws SubmitError
// for a query that asks for nothing known.
[[nodiscard]] bool proves_key(const http::Form& query, std::string_view key);

// Its stream needs nothing of the visit. Throws SubmitError.
[[nodiscard]] http::Response output_for(Visit& visit, const http::Form& query);

}  // namespace allot::web::stock
