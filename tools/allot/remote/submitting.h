#pragma once

#include "project/sweeps/request.h"
#include "remote/link.h"

namespace allot::remote {

// Sends the files that the server lacks, and then the submission. Returns the server's reply, with
// what was sent. If it is interrupted, the same request goes on from there and doubles nothing.
[[nodiscard]] api::Json submit(Link& link, const project::SubmitRequest& request);

}  // namespace allot::remote
