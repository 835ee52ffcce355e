// `allot cancel`, `retry` and `delete`.
#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "batches/commands.h"
#include "batches/names.h"
#include "batches/overview.h"
#include "cli/confirmation.h"
#include "project/batches/deletion.h"

namespace allot::batches {
namespace {

void require_consent(cli::Session& session, const db::Batch& batch) {
  const db::BatchOverview at = overview_of(session, batch);
  fmt::print(stderr, "{} has {}: {}. Delete them, with their inputs and outputs? [y/N] ",
             printable(batch.title()), jobs_counted(at.jobs), counts_of(at));
  cli::require_yes();
}

}  // namespace

void cancel(const Context& context, const std::vector<std::string>& names) {
  cli::Session session(context);
  const Named named = batches_and_jobs(session.connection, names, "cancelled");
  std::size_t count = db::cancel_and_commit(session.connection, named.jobs, current_time());
  for (const db::Batch& batch : named.batches)
    count += db::cancel_batch(session.connection, batch.id, current_time());
  print(context, {{"cancelled", count}}, fmt::format("Cancelled {}.", jobs_counted(count)));
}

void retry(const Context& context, const std::vector<std::string>& names,
           const project::NewLimits& limits) {
  cli::Session session(context);
  const Named named = batches_and_jobs(session.connection, names, "retried");
  const project::Retried done =
      project::retry(session.connection, session.project, named.batches, named.jobs, limits);
  std::string text = done.retried + done.refused.size() > 0
                         ? fmt::format("Retrying {}.", jobs_counted(done.retried))
                         : "No job has failed or was cancelled.";
  if (done.changed > 0)
    text += fmt::format(" Gave the new limits to {} still waiting.", jobs_counted(done.changed));
  if (done.under_way > 0)
    text += fmt::format(" Left the old limits to {} under way.", jobs_counted(done.under_way));
  for (const std::string& batch : done.resumed)
    text += fmt::format(" Resumed {}.", printable(batch));
  print(context,
        {{"retried", done.retried},
         {"changed", done.changed},
         {"under_way", done.under_way},
         {"refused", done.refused.size()},
         {"resumed", done.resumed}},
        text);
  std::fflush(stdout);
  if (done.refused.empty()) return;
  throw std::runtime_error(fmt::format("{} cannot run again, such as {}",
                                       jobs_counted(done.refused.size()),
                                       printable(done.refused.front())));
}

void remove(const Context& context, const std::string& batch, bool confirmed) {
  cli::Session session(context);
  const db::Batch found = batch_named(session.connection, batch);
  // A slip must not delete the batch that happens to have that number.
  if (lower(found.title()) != lower(batch)) {
    throw std::runtime_error(fmt::format("batch {} is called {}; give that name to delete it",
                                         found.id, printable(found.name)));
  }
  if (!confirmed) require_consent(session, found);
  const project::Deleted gone = project::delete_batch(session.connection, session.project, found);
  print(context, {{"jobs", gone.jobs}, {"files", gone.files}, {"freed_bytes", gone.bytes}},
        fmt::format("Deleted {}, with {} and {}. That freed {}.", printable(found.title()),
                    jobs_counted(gone.jobs), counted(static_cast<double>(gone.files), "file"),
                    short_size(static_cast<double>(gone.bytes))));
}

}  // namespace allot::batches
