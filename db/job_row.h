// How a Job is selected from `result r` joined to `workunit w`.
#pragma once

#include <algorithm>

#include "db/connection.h"
#include "model/job.h"

namespace allot::db {

inline Sql job_columns() {
  return Sql(
      "r.id, w.id, w.appid, r.priority, w.batch, w.rsc_fpops_est, w.rsc_fpops_bound,"
      " w.rsc_memory_bound, w.rsc_disk_bound, w.rsc_bandwidth_bound, w.delay_bound,"
      " w.app_version_id, w.app_version_num");
}

inline Job read_job(Row& row) {
  Job job;
  row.read(job.result, job.workunit, job.app, job.priority, job.batch, job.estimate, job.bound,
           job.memory, job.disk, job.bandwidth, job.delay_bound, job.homogeneous_version,
           job.pinned_number);
  if (job.estimate.value <= 0) job.estimate = Job{}.estimate;
  job.delay_bound = std::max(job.delay_bound, Seconds{1});
  return job;
}

}  // namespace allot::db
