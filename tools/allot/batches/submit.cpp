// `allot submit`.
#include <fmt/ranges.h>

#include "base/format.h"
#include "batches/commands.h"
#include "batches/overview.h"

namespace allot::batches {
namespace {

std::string joined(const Json& texts) {
  return printable(fmt::to_string(fmt::join(texts.get<std::vector<std::string>>(), ", ")));
}

std::string preview_text(const Json& preview, const std::string& app,
                         std::optional<double> runtime) {
  std::string text;
  for (const Json& job : preview.at("first_jobs")) {
    text += printable(fmt::format(
                "{}: {}{}{}", shown(job, "name"), project::shell_line(app, job.at("arguments")),
                job.at("inputs").empty() ? "" : "  # with " + joined(job.at("inputs")),
                job.at("already_present") == true ? "  # exists already" : "")) +
            '\n';
  }
  const std::int64_t jobs = count_in(preview, "jobs");
  if (const std::int64_t more = jobs - std::ssize(preview.at("first_jobs")); more > 0)
    text += fmt::format("... and {} more\n", more);
  if (runtime) text += fmt::format("Each runs for about {}.\n", short_time(Seconds{*runtime}));
  return text + fmt::format(
                    "Each needs {}{} of memory and {} of disk, has {} until its deadline, and "
                    "returns {}.\n"
                    "This would submit {}. Nothing was submitted.",
                    preview.at("cpus").is_null() ? "" : counted(preview.at("cpus"), "CPU") + ", ",
                    short_size(preview.at("memory")), short_size(preview.at("disk")),
                    short_time(Seconds{preview.at("deadline_seconds").get<double>()}),
                    preview.at("outputs").empty() ? "no file" : joined(preview.at("outputs")),
                    jobs_counted(jobs));
}

std::string receipt_text(const Json& done, const std::string& app) {
  const std::string batch = printable(done.value("batch", ""));
  std::string text;
  if (const double files = done.value("sent_files", 0.0); files > 0)
    text =
        fmt::format("Sent {} ({}).\n", counted(files, "file"), short_size(done.at("sent_bytes")));
  text += fmt::format("Submitted {} to {}.", jobs_counted(count_in(done, "jobs")), app);
  if (const std::int64_t present = count_in(done, "already_present"); present > 0)
    text += fmt::format(" The batch had {} already.", jobs_counted(present));
  if (const std::int64_t to_retry = count_in(done, "to_retry"); to_retry > 0)
    text += fmt::format(" Of those, {} failed or were cancelled; `allot retry {}` runs them again.",
                        to_retry, batch);
  if (done.at("can_collect") == false) return text;
  if (done.at("has_outputs") == false)
    text += "\nOnly standard error will come back; see --output.";
  if (!batch.empty())
    text += fmt::format("\nFetch the outputs with `allot collect {} FOLDER`.", batch);
  return text;
}

}  // namespace

void submit(const Context& context, project::SubmitRequest request) {
  const std::string app = request.spec.app;
  const std::optional<double> runtime = request.spec.figures.runtime;
  const Json reply = open_service(context)->submit(std::move(request));
  for (const Json& warning : reply.at("warnings"))
    fmt::print(stderr, "Warning: {}\n", printable(warning));
  cli::print(
      context, reply,
      reply.contains("dry_run") ? preview_text(reply, app, runtime) : receipt_text(reply, app));
}

}  // namespace allot::batches
