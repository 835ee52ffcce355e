#pragma once

#include "web/route.h"

namespace allot::web {

// The JSON API over HTTP.
void serve_api(Services& services, const http::Exchange& exchange, const http::Deliver& deliver);

}  // namespace allot::web
