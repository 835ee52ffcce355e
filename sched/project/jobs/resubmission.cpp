#include "project/jobs/resubmission.h"

#include "base/digest.h"
#include "base/xml.h"
#include "project/results/outputs.h"

namespace allot::project {
namespace {

// What decides a job's answer, however its text was laid out.
struct JobEssence {
  std::vector<std::string> inputs;
  wrapping::Instructions instructions;
  std::vector<std::pair<std::string, double>> outputs;
};

JobEssence essence_of(const config::Project& project, const Workunit& workunit) {
  JobEssence essence;
  const xml::Document document(workunit.xml);
  const xml::Element job = document.top()["workunit"];
  for (const xml::Element& reference : job.children("file_ref"))
    essence.inputs.insert(essence.inputs.end(),
                          {reference["file_name"].text(), reference["open_name"].text()});
  for (const xml::Element& info : document.top().children("file_info"))
    essence.inputs.push_back(info["md5_cksum"].text());
  const std::string line = job["command_line"].text();
  essence.instructions =
      wrapping::decode(line).value_or(wrapping::Instructions{client_words(line)});
  if (workunit.results.empty()) return essence;
  for (const Output& output : outputs_of(project, workunit.results.front())) {
    if (!output.logical_name.ends_with('/') && !output.beside)
      essence.outputs.emplace_back(output.logical_name, output.limit.value);
  }
  return essence;
}

std::optional<std::string> difference(const JobEssence& a, const JobEssence& b) {
  if (a.inputs != b.inputs || a.instructions.inputs != b.instructions.inputs)
    return "has other input files";
  if (a.instructions.arguments != b.instructions.arguments) return "has other arguments";
  if (a.outputs != b.outputs) return "has another --output or --output-limit";
  if (a.instructions.resumable != b.instructions.resumable) return "differs in --resumable";
  return std::nullopt;
}

}  // namespace

SubmitError name_is_taken(const std::string& name) {
  return {SubmitError::Kind::conflict,
          fmt::format("the name {} is taken by another job; no job was added", name)};
}

std::uint32_t digest_of_essence(const config::Project& project, const Workunit& workunit) {
  const JobEssence essence = essence_of(project, workunit);
  std::string text;
  const auto add = [&](const auto& value) { text += fmt::format("{}{}", value, '\0'); };
  add(number(workunit.app));
  add(essence.instructions.resumable);
  add(essence.instructions.arguments.size());
  for (const std::string& argument : essence.instructions.arguments) add(argument);
  for (const std::string& input : essence.inputs) add(input);
  for (const auto& [name, form] : essence.instructions.inputs)
    add(fmt::format("{} {}", number(form), name));
  for (const auto& [name, limit] : essence.outputs) add(fmt::format("{:.0f} {}", limit, name));
  return static_cast<std::uint32_t>(std::stoul(md5_hex(text).substr(0, 8), nullptr, 16));
}

void Resubmission::require_same(const JobSpec& job, const db::NewJob& made, const std::string& name,
                                const db::JobRecord::Remains& purged) {
  Workunit stored{.name = name, .batch = made.workunit.batch};
  stored.rules.needs_wrapper = purged.needs_wrapper;
  const bool same_form = made.workunit.rules.needs_wrapper == purged.needs_wrapper;
  if (digest_of_essence(project_, same_form ? made.workunit : in_form_of(job, stored)) ==
      purged.essence)
    return;
  throw SubmitError(
      SubmitError::Kind::conflict,
      fmt::format("the name {} is taken by a purged job that had another app, or other "
                  "inputs, arguments or outputs. Its answer stays, so use another batch; "
                  "no job was added",
                  name));
}

Workunit Resubmission::in_form_of(const JobSpec& job, const Workunit& stored) {
  if (!other_form_) {
    Abilities abilities = abilities_of(app_);
    abilities.takes_instructions = stored.rules.needs_wrapper;
    abilities.obstacle = "the batch's jobs were made for a version that takes no instructions";
    other_form_.emplace(project_, spec_, app_.id, abilities, TimePoint{})
        .read_shared_inputs(nullptr);
  }
  return other_form_
      ->make(job, other_form_->read_own_inputs(job, nullptr), stored.name, stored.batch)
      .rows.workunit;
}

void Resubmission::require_same(const JobSpec& job, const db::NewJob& made,
                                const db::NewJob& stored) {
  if (made.workunit.app != stored.workunit.app) throw name_is_taken(made.workunit.name);
  const bool same_form = made.workunit.rules.needs_wrapper == stored.workunit.rules.needs_wrapper;
  std::optional<std::string> change =
      difference(essence_of(project_, same_form ? made.workunit : in_form_of(job, stored.workunit)),
                 essence_of(project_, stored.workunit));
  if (!change) {
    const InputTemplate* form = spec_.template_for(job);
    change = changed_figure(spec_.figures_for(job), form != nullptr ? form->figures : Figures{},
                            made, stored);
  }
  if (!change) return;
  throw SubmitError(
      SubmitError::Kind::conflict,
      fmt::format("the name {} is taken by a job that {}. Submitting again changes no "
                  "job, so use another batch; no job was added",
                  stored.workunit.name, *change));
}

}  // namespace allot::project
