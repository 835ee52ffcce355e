#include "project/sweeps/request.h"

#include <memory>

#include "project/apps/bundles.h"
#include "project/submitters/rights.h"

namespace allot::project {
namespace {

fs::path template_to_use(const config::Project& project, const fs::path& given,
                         const std::string& usual_name) {
  const fs::path usual = project.directory / "templates" / usual_name;
  return given.empty() && fs::exists(usual) ? usual : given;
}

JobList list_of(std::vector<JobSpec> jobs, const Arguments& usual) {
  const auto kept = std::make_shared<const std::vector<JobSpec>>(std::move(jobs));
  return {kept->size(), [kept, usual](std::size_t index) {
            JobSpec job = kept->at(index);
            if (job.arguments.empty()) job.arguments = usual;
            return job;
          }};
}

}  // namespace

BatchSpec spec_of(db::Connection& connection, const config::Project& project,
                  SubmitRequest request) {
  BatchSpec& spec = request.spec;
  const App app = app_for(connection, spec.requester, spec.app);
  if (const fs::path file = template_to_use(project, request.input_template, app.name + "_in");
      !file.empty() && !spec.input_template)
    spec.input_template = read_input_template(file);
  if (const fs::path file = template_to_use(project, request.output_template, app.name + "_out");
      !file.empty() && spec.outputs.empty() && !spec.output_template) {
    if (request.has_output_limit) {
      throw std::invalid_argument(fmt::format(
          "{} sets the limits of the outputs, so --output-limit needs --output", file.string()));
    }
    spec.output_template.emplace(file);
  }

  Arguments& arguments = request.sweep.arguments;
  if (request.command_line) arguments = shell_words(*request.command_line);
  if (spec.input_template && arguments.empty()) {
    arguments = client_words(spec.input_template->command_line);
  } else if (spec.input_template) {
    spec.input_template->command_line.clear();
  }
  for (const fs::path& path : request.inputs)
    spec.shared_inputs.push_back({path, own_name_of(path)});
  spec.jobs = request.jobs.empty() ? jobs_of(request.sweep, spec.input_template,
                                             request.inputs.size(), abilities_of(app))
                                   : list_of(std::move(request.jobs), arguments);
  const bool is_labelled = !spec.job_class.empty() || spec.owner != UserId{};
  if ((project.options.life_cycle || is_labelled) && !spec.batch) spec.batch = "";
  return std::move(spec);
}

}  // namespace allot::project
