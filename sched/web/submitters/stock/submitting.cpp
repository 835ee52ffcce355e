// The calls that make a batch, or prepare for that.
#include <algorithm>
#include <set>

#include "base/clock.h"
#include "db/batches/stock_facts.h"
#include "db/stock/admin.h"
#include "project/apps/abilities.h"
#include "project/jobs/submission.h"
#include "project/submitters/physical_files.h"
#include "project/submitters/rights.h"
#include "web/submitters/stock/calls.h"
#include "web/submitters/stock/reply.h"

namespace allot::web::stock {
namespace {

using project::SubmitError;

constexpr std::int64_t most_empty_batches = 1000;

// With the admin's templates, if the app has any.
project::BatchSpec spec_for_app(const Call& call, const App& app) {
  project::BatchSpec spec{.app = app.name,
                          .requester = call.visit.requester(),
                          .figures = call.request.figures,
                          .version = call.request.version};
  const fs::path& folder = call.visit.project().directory;
  // A message names it, and need not tell where the project lies.
  if (const fs::path name = "templates/" + app.name + "_in"; fs::exists(folder / name))
    spec.input_template = project::read_input_template(name, read_file(folder / name));
  if (const fs::path name = "templates/" + app.name + "_out"; fs::exists(folder / name))
    spec.output_template.emplace(folder / name);
  return spec;
}

App app_of(const Call& call) {
  return project::app_for(call.visit.connection(), call.visit.requester(), call.request.app);
}

// It has no inputs yet.
project::JobSpec spec_of_job(const project::BatchSpec& spec, const Request::Job& job) {
  project::JobSpec made{.name = job.name,
                        .estimate = job.estimate,
                        .priority = job.priority,
                        .input_template = job.input_template,
                        .output_template = job.output_template};
  const project::InputTemplate* form = spec.template_for(made);
  made.arguments = project::client_words(
      job.command_line.empty() && form != nullptr ? form->command_line : job.command_line);
  return made;
}

// The names count only for a job without a template.
std::vector<project::InputSpec> inputs_of_job(const Request::Job& job,
                                              project::PhysicalFiles& files) {
  std::vector<project::InputSpec> inputs;
  int inline_files = 0;
  for (const Request::Input& input : job.inputs) {
    if (!input.is_inline) {
      inputs.push_back({files.borrow(input.source), input.source});
      continue;
    }
    ++inline_files;
    inputs.push_back({files.write(input.source), inline_files == 1
                                                     ? wrapping::standard_input
                                                     : fmt::format("inline_{}", inline_files)});
  }
  return inputs;
}

// Its own name. Empty if that is to be made up.
std::string batch_to_join(const Call& call) {
  const Request& request = call.request;
  if (request.batch_id == 0)
    return request.batch_names.empty() ? "" : own_batch_name(request.batch_names.front());
  const db::Batch batch = call.batch();
  const db::BatchState state = db::facts_of_batch(call.visit.connection(), batch.id).state;
  if (state == db::BatchState::aborted || state == db::BatchState::retired) {
    throw SubmitError(SubmitError::Kind::conflict,
                      fmt::format("batch {} has been {}; create another", batch.id,
                                  state == db::BatchState::aborted ? "aborted" : "retired"));
  }
  return call.visit.requester().own_name(batch.name);
}

// BOINC lets batches share a name, and ours go by theirs. So a later one gets its id appended,
// unless the earlier one is retired and can give way. Call it with the submitter's turn.
std::string free_name(db::Connection& connection, const project::Requester& requester,
                      const std::string& wanted, int id) {
  const auto numbered = [&](int number) {
    std::string name = requester.stored_name(fmt::format("{:.100}_{}", wanted, number));
    while (db::find_batch(connection, name)) name += '_';
    return name;
  };
  if (const auto earlier = db::find_batch(connection, requester.stored_name(wanted))) {
    if (!requester.reaches(*earlier) ||
        db::facts_of_batch(connection, earlier->id).state != db::BatchState::retired)
      return numbered(id);
    db::rename_batch(connection, earlier->id, numbered(earlier->id));
  }
  return requester.stored_name(wanted);
}

}  // namespace

void create_batch(const Call& call) {
  db::Connection& connection = call.visit.connection();
  const project::Requester requester = call.visit.requester();
  const UserId owner = call.visit.submitter().id;
  const App app = app_of(call);
  const project::SubmittersTurn turn(connection, requester);
  if (db::empty_batches_of(connection, owner) >= most_empty_batches) {
    throw SubmitError(
        SubmitError::Kind::over_quota,
        fmt::format("you have {} batches without jobs; retire some", most_empty_batches));
  }
  db::Transaction transaction(connection);
  const db::Batch batch = db::insert_empty_batch(connection, owner, app.id, current_time());
  const std::vector<std::string>& names = call.request.batch_names;
  const std::string wanted = own_batch_name(
      names.empty() ? fmt::format("{:.100}_batch{}", app.name, batch.id) : names.front());
  db::rename_batch(connection, batch.id, free_name(connection, requester, wanted, batch.id));
  db::set_expiry(connection, batch.id, call.request.expire_time);
  transaction.commit();
  call.out.field("batch_id", batch.id);
}

// With the whole fleet to itself, and no sooner than its longest job.
void estimate_batch(const Call& call) {
  const project::BatchSpec spec = spec_for_app(call, app_of(call));
  double total = 0;
  double longest = 0;
  for (const Request::Job& given : call.request.jobs) {
    const project::JobSpec job = spec_of_job(spec, given);
    const project::InputTemplate* form = spec.template_for(job);
    std::vector<std::string> warnings;
    const double operations =
        project::settle_figures(spec.figures_for(job),
                                form != nullptr ? form->figures : project::Figures{}, warnings)
            .workunit.estimate.value;
    total += operations;
    longest = std::max(longest, operations);
  }
  const TimePoint since = later(current_time(), -one_day);
  const double median = db::median_cpu_speed(call.visit.connection(), since).value;
  const double of_one = median > 0 ? median : project::speed_without_benchmark;
  const double of_all = db::speed_of_fleet(call.visit.connection(), since).value;
  call.out.field("seconds", std::max(longest / of_one, total / (of_all > 0 ? of_all : of_one)));
}

void submit_batch(const Call& call) {
  db::Connection& connection = call.visit.connection();
  project::BatchSpec spec = spec_for_app(call, app_of(call));
  spec.batch = batch_to_join(call);
  project::PhysicalFiles files(call.visit.project(), call.visit.submitter().id);
  std::vector<std::vector<project::InputSpec>> inputs;
  std::set<fs::path> used;
  for (const Request::Job& job : call.request.jobs) {
    for (const project::InputSpec& input : inputs.emplace_back(inputs_of_job(job, files))) {
      if (!used.insert(input.source).second) spec.common_files.insert(input.source);
    }
  }
  spec.jobs = {inputs.size(), [&](std::size_t index) {
                 project::JobSpec job = spec_of_job(spec, call.request.jobs[index]);
                 job.label = std::to_string(index + 1);
                 job.inputs = inputs[index];
                 return job;
               }};
  const std::string name = project::submit(connection, call.visit.project(), spec).batch;
  const int id = db::find_batch(connection, name).value_or(db::Batch{}).id;
  if (call.request.expire_time != TimePoint{})
    db::set_expiry(connection, id, call.request.expire_time);
  call.out.field("batch_id", id);
}

// The clients want only the names of the files.
void get_templates(const Call& call) {
  const App app =
      project::app_for(call.visit.connection(), call.visit.requester(),
                       call.request.app.empty()
                           ? db::facts_of_batch(call.visit.connection(), call.job().batch.id).app
                           : call.request.app);
  const project::BatchSpec spec = spec_for_app(call, app);
  const auto reference = [](std::string_view name) {
    return xml::parent("file_ref", xml::element("open_name", as_text(name)));
  };
  std::string inputs;
  std::string outputs;
  if (spec.input_template) {
    for (const project::InputTemplate::File* place : spec.input_template->places())
      inputs += reference(place->open_name);
  }
  if (spec.output_template) {
    for (const std::string& name : spec.output_template->names()) outputs += reference(name);
  } else if (project::abilities_of(app).wrapped) {
    outputs = reference(wrapping::standard_output);
  }
  call.out.raw(
      xml::parent("templates", xml::parent("input_template", xml::parent("workunit", inputs)) +
                                   xml::parent("output_template", xml::parent("result", outputs))));
}

}  // namespace allot::web::stock
