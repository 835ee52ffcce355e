// `allot cancel`, `retry` and `delete`.
#include "api/fields.h"
#include "base/format.h"
#include "batches/commands.h"
#include "batches/overview.h"
#include "cli/confirmation.h"

namespace allot::batches {

void cancel(const Context& context, const std::vector<std::string>& names) {
  const Json done = open_service(context)->ask({Operation::cancel, {}, {}, {{"names", names}}});
  cli::print(context, done,
             fmt::format("Cancelled {}.", jobs_counted(count_in(done, "cancelled"))));
}

void retry(const Context& context, const std::vector<std::string>& names,
           const project::NewLimits& limits) {
  Json body{{"names", names}};
  api::write_figures(limits.figures, body);
  if (limits.output_limit) body["output_limit"] = *limits.output_limit;
  const Json done = open_service(context)->ask({Operation::retry, {}, {}, body});
  const std::int64_t refused = count_in(done, "refused");
  std::string text = count_in(done, "retried") + refused > 0
                         ? fmt::format("Retrying {}.", jobs_counted(count_in(done, "retried")))
                         : "No job has failed or was cancelled.";
  if (const std::int64_t changed = count_in(done, "changed"); changed > 0)
    text += fmt::format(" Gave the new limits to {} still waiting.", jobs_counted(changed));
  if (const std::int64_t under_way = count_in(done, "under_way"); under_way > 0)
    text += fmt::format(" Left the old limits to {} under way.", jobs_counted(under_way));
  for (const Json& batch : done.at("resumed"))
    text += fmt::format(" Resumed {}.", printable(batch));
  cli::print(context, done, text);
  std::fflush(stdout);
  if (refused == 0) return;
  throw std::runtime_error(fmt::format("{} cannot run again, such as {}", jobs_counted(refused),
                                       shown(done, "first_refusal")));
}

void remove(const Context& context, const std::string& batch, bool confirmed) {
  const auto service = open_service(context);
  const Json at = service->ask({Operation::batch, {batch}});
  // The server refuses any other name.
  if (!confirmed && lower(at.at("name").get<std::string>()) == lower(batch)) {
    fmt::print(stderr, "{} Delete them, with their inputs and outputs? [y/N] ", summary_of(at));
    cli::require_yes();
  }
  const Json gone = service->ask({Operation::delete_batch, {batch}});
  cli::print(context, gone,
             fmt::format("Deleted {}, with {} and {}. That freed {}.", shown(at, "name"),
                         jobs_counted(count_in(gone, "jobs")), counted(gone.at("files"), "file"),
                         short_size(gone.at("freed_bytes"))));
}

}  // namespace allot::batches
