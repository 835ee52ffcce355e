// The calls that end jobs and batches.
#include "base/clock.h"
#include "db/batches/stock_facts.h"
#include "project/batches/deletion.h"
#include "web/submitters/stock/calls.h"

namespace allot::web::stock {

void abort_batch(const Call& call) {
  const int batch = call.batch().id;
  db::abort_if_empty(call.visit.connection(), batch);
  db::cancel_batch(call.visit.connection(), batch, current_time());
  call.out.field("success", 1);
}

void abort_jobs(const Call& call) {
  std::vector<WorkunitId> jobs;
  for (const std::string& name : call.request.job_names) {
    if (const db::JobRecord job = job_called(call.visit, name).record; !job.purged)
      jobs.push_back(job.id);
  }
  db::cancel_and_commit(call.visit.connection(), jobs, current_time());
  call.out.field("success", 1);
}

void retire_batch(const Call& call) {
  project::retire_batch(call.visit.connection(), call.visit.project(), call.batch(),
                        call.visit.requester());
  call.out.field("success", 1);
}

void set_expire_time(const Call& call) {
  db::set_expiry(call.visit.connection(), call.batch().id, call.request.expire_time);
  call.out.field("success", 1);
}

}  // namespace allot::web::stock
