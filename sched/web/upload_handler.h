#pragma once

#include "web/route.h"

namespace allot::web {

// Answers as the stock file_upload_handler does.
void receive_upload(Services& services, const http::Exchange& exchange,
                    const http::Deliver& deliver);

}  // namespace allot::web
