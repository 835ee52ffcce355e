#include "api/changes.h"

#include "api/fields.h"
#include "api/limits.h"
#include "base/clock.h"
#include "base/text.h"
#include "project/batches/deletion.h"
#include "project/batches/retry.h"
#include "project/submitters/rights.h"

namespace allot::api {
namespace {

project::Named named_in(const Desk& desk, const Fields& fields, std::string_view verb) {
  const std::vector<std::string> names =
      fields.texts("names", desk.requester.submitter ? most_names : SIZE_MAX);
  if (names.empty()) throw fields.fault("names", "must list a batch or a job");
  return project::batches_and_jobs(desk.connection, desk.requester, names, verb);
}

}  // namespace

Json cancel(const Desk& desk, const Call& call) {
  const project::Named named = named_in(desk, Fields(call.body, "", {"names"}), "cancelled");
  std::size_t count = db::cancel_and_commit(desk.connection, named.jobs, current_time());
  for (const db::Batch& batch : named.batches)
    count += db::cancel_batch(desk.connection, batch.id, current_time());
  return {{"cancelled", count}};
}

Json retry(const Desk& desk, const Call& call) {
  const Fields fields(call.body, "", with_figures(FigureSet::limits, {"names", "output_limit"}));
  const project::NewLimits limits{read_figures(fields), fields.number("output_limit", 1, 1e18)};
  const project::Named named = named_in(desk, fields, "retried");
  project::require_right_to_retry(desk.connection, desk.requester, named);
  project::Retried done =
      project::retry(desk.connection, desk.project, named.batches, named.jobs, limits);
  for (std::string& batch : done.resumed) batch = desk.requester.own_name(batch);
  return {
      {"retried", done.retried},
      {"changed", done.changed},
      {"under_way", done.under_way},
      {"refused", done.refused.size()},
      {"first_refusal", done.refused.empty() ? Json() : Json(desk.retold(done.refused.front()))},
      {"resumed", done.resumed}};
}

Json delete_batch(const Desk& desk, const Call& call) {
  const std::string& name = call.names.at(0);
  const db::Batch batch = project::batch_named(desk.connection, desk.requester, name);
  // A slip must not delete the batch that happens to have that number.
  if (const std::string own = desk.requester.own_name(batch.title()); lower(own) != lower(name)) {
    throw project::SubmitError(
        project::SubmitError::Kind::conflict,
        fmt::format("batch {} is called {}; give that name to delete it", name, printable(own)));
  }
  const project::Deleted gone =
      project::delete_batch(desk.connection, desk.project, batch, desk.requester);
  return {{"jobs", gone.jobs}, {"files", gone.files}, {"freed_bytes", gone.bytes}};
}

}  // namespace allot::api
