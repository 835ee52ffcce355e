// The calls of job_file.php.
#include "db/batches/stock_facts.h"
#include "project/submitters/physical_files.h"
#include "project/submitters/quota.h"
#include "web/submitters/stock/calls.h"

namespace allot::web::stock {
namespace {

using project::SubmitError;

// Time enough to submit the jobs that need them.
constexpr Seconds promise_unasked{3600};

project::Promise promise_for(const Call& call) {
  const Request& request = call.request;
  if (request.batch_id == 0 && request.delete_time == TimePoint{})
    return {.period = promise_unasked};
  if (request.batch_id == 0) return {request.delete_time};
  const int batch = call.batch().id;
  if (db::facts_of_batch(call.visit.connection(), batch).state == db::BatchState::retired)
    throw SubmitError(SubmitError::Kind::conflict,
                      fmt::format("batch {} has been retired; create another", batch));
  return {request.delete_time, batch};
}

}  // namespace

void query_files(const Call& call) {
  const project::PhysicalFiles files(call.visit.project(), call.visit.submitter().id);
  call.out.open("absent_files");
  for (const std::size_t index : files.renew(call.request.physical_names, promise_for(call)))
    call.out.field("file", index);
  call.out.close("absent_files");
}

// A file goes by its place in the form, and never by the name that its part gives.
void upload_files(const Call& call) {
  const std::vector<std::string>& names = call.request.physical_names;
  if (!call.form_size)
    throw SubmitError(SubmitError::Kind::invalid, "an upload needs a Content-Length");
  std::size_t taken = 0;
  bool has_next = call.form.next_field().has_value();
  const auto require_count = [&] {
    if (has_next != (taken < names.size()))
      throw SubmitError(SubmitError::Kind::invalid,
                        fmt::format("the request names {} files, and the form has {}", names.size(),
                                    has_next ? "more" : "fewer"));
  };
  const auto send = [&](const project::Sink& sink) {
    for (std::string_view block; !(block = call.form.next_block()).empty();) sink(block);
    ++taken;
    has_next = call.form.next_field().has_value();
    require_count();
  };
  require_count();
  project::PhysicalFiles(call.visit.project(), call.visit.submitter().id)
      .add(names, send, *call.form_size,
           project::room_left(call.visit.connection(), call.visit.submitter()), promise_for(call));
  call.out.flag("success");
}

}  // namespace allot::web::stock
