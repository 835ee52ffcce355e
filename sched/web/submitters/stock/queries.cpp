// The calls that report on batches and jobs.
#include <algorithm>
#include <limits>
#include <set>

#include "base/clock.h"
#include "web/submitters/stock/calls.h"
#include "web/submitters/stock/reply.h"

namespace allot::web::stock {
namespace {

void report_batch(const Call& call, const db::Batch& batch) {
  db::Connection& connection = call.visit.connection();
  const TimePoint now = current_time();
  // The state is read first, so that the counts are never behind it.
  BatchReport report{batch.id, call.visit.requester().own_name(batch.name),
                     db::facts_of_batch(connection, batch.id),
                     db::batch_overview(connection, batch.id, true, now),
                     db::credit_of_batch(connection, batch.id)};
  if (call.request.wants_cpu_time) report.cpu_time = db::cpu_time_of_batch(connection, batch.id);
  write_batch(call.out, report, now);
}

std::vector<db::TaskFacts> tasks_of(const Call& call, const db::JobRecord& job) {
  return db::tasks_of_jobs(call.visit.connection(), {&job.id, 1})[job.id];
}

}  // namespace

void query_batch(const Call& call) {
  const db::Batch batch = call.batch();
  const project::Requester requester = call.visit.requester();
  report_batch(call, batch);
  db::each_job(call.visit.connection(), batch.id, std::nullopt,
               [&](std::span<const db::JobRecord> jobs) {
                 std::vector<WorkunitId> ids;
                 std::ranges::transform(jobs, std::back_inserter(ids), &db::JobRecord::id);
                 auto tasks = db::tasks_of_jobs(call.visit.connection(), ids);
                 for (const db::JobRecord& job : jobs)
                   write_job(call.out, job, requester.own_name(job.name), tasks[job.id],
                             call.request.wants_details);
                 return true;
               });
}

void query_batch2(const Call& call) {
  const project::Requester requester = call.visit.requester();
  call.out.field("server_time", number(current_time()));
  std::set<int> reported;
  for (const std::string& name : call.request.batch_names) {
    const db::Batch batch = batch_called(call.visit, name);
    // Otherwise a short request could ask for a reply of any size.
    if (!reported.insert(batch.id).second)
      throw project::SubmitError(project::SubmitError::Kind::invalid,
                                 "the request has this batch twice: " + name);
    xml::Writer listed;
    std::size_t count = 0;
    db::each_job(call.visit.connection(), batch.id, std::nullopt,
                 [&](std::span<const db::JobRecord> jobs) {
                   for (const db::JobRecord& job : jobs)
                     write_job_status(listed, job, requester.own_name(job.name));
                   count += jobs.size();
                   return true;
                 });
    call.out.field("batch_size", count);
    call.out.raw(std::move(listed).take());
  }
}

void query_batches(const Call& call) {
  constexpr int all = std::numeric_limits<int>::max();
  std::vector<db::Batch> batches =
      db::newest_batches_of(call.visit.connection(), call.visit.submitter().id,
                            call.visit.requester().prefix(), all, all);
  std::ranges::reverse(batches);
  for (const db::Batch& batch : batches) {
    call.out.open("batch");
    report_batch(call, batch);
    call.out.close("batch");
  }
}

void query_job(const Call& call) {
  const FoundJob job = call.job();
  std::vector<std::uintmax_t> sizes;
  for (const fs::path& path : outputs_of_job(call.visit, job)) {
    if (fs::is_regular_file(path)) sizes.push_back(fs::file_size(path));
  }
  for (const db::TaskFacts& task : tasks_of(call, job.record)) {
    write_instance(call.out, task, call.visit.requester().own_name(task.name),
                   std::span(sizes).first(task.validation == Validation::valid ? sizes.size() : 0));
  }
}

void query_completed_job(const Call& call) {
  const db::JobRecord job = call.job().record;
  write_completed_job(call.out, job, tasks_of(call, job));
}

}  // namespace allot::web::stock
