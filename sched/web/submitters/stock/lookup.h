// Finding a submitter's batches, jobs and answers by what the stock calls give. Whatever is
// another's does not exist. Everything throws SubmitError.
#pragma once

#include <string>
#include <vector>

#include "project/batches/names.h"
#include "web/submitters/admission.h"

namespace allot::web::stock {

using Visit = Reception::Visit;
using project::FoundJob;

// BOINC lets a batch have any name. One that is not plain stands for a plain one that resembles it.
[[nodiscard]] std::string own_batch_name(std::string_view given);

[[nodiscard]] db::Batch batch_numbered(Visit& visit, int id);
[[nodiscard]] db::Batch batch_called(Visit& visit, const std::string& name);

// Only the second finds a purged job.
[[nodiscard]] FoundJob job_numbered(Visit& visit, WorkunitId id);
[[nodiscard]] FoundJob job_called(Visit& visit, const std::string& name);

// Where the outputs of a job that is done are kept, by their numbers. Any may be missing, or a
// folder.
[[nodiscard]] std::vector<fs::path> outputs_of_job(Visit& visit, const FoundJob& job);

}  // namespace allot::web::stock
