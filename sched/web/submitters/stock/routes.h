// The addresses of BOINC's remote submission, for its own clients.
#pragma once

#include "web/route.h"
#include "web/submitters/stock/request.h"

namespace allot::web::stock {

// Encoding may triple a request.
inline constexpr std::size_t longest_rpc_body = (3 * longest_request) + 4096;

void submit_rpc_handler(Services& services, const http::Exchange& exchange,
                        const http::Deliver& deliver);
void job_file(Services& services, const http::Exchange& exchange, const http::Deliver& deliver);
void get_output(Services& services, const http::Exchange& exchange, const http::Deliver& deliver);
[[nodiscard]] http::Response server_status(const PageRequest& request);

}  // namespace allot::web::stock
