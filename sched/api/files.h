// The calls that carry inputs and outputs.
#pragma once

#include "api/endpoints.h"
#include "db/batches/job_records.h"

namespace allot::api {

[[nodiscard]] Json query_files(const Desk& desk, const Call& call);
[[nodiscard]] Json add_files(const Desk& desk, const Call& call);
[[nodiscard]] Json bundle_outputs(const Desk& desk, const Call& call);

// `read` gives the request's body.
[[nodiscard]] Json put_file(const Desk& desk, const Call& call,
                            const std::function<std::size_t(std::span<char>)>& read);

// The file that a call of Operation::output names.
[[nodiscard]] fs::path output_file(const Desk& desk, const Call& call);

// The files and folders of a job's answer, or null unless it is done and they are all there.
[[nodiscard]] Json outputs_of(const Desk& desk, const db::Batch& batch, const db::JobRecord& job);

}  // namespace allot::api
