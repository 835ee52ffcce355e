// The call that adds jobs.
#pragma once

#include "api/endpoints.h"
#include "project/jobs/submission.h"
#include "project/sweeps/request.h"

namespace allot::api {

// The request's paths are of this machine.
[[nodiscard]] Json submit(const Desk& desk, project::SubmitRequest request,
                          const project::ProgressReporter& progress = {});

// For a submitter. It lays out the files that the call names as they were on their sender's disk,
// and then does the above.
[[nodiscard]] Json take_submission(const Desk& desk, const Call& call);

}  // namespace allot::api
