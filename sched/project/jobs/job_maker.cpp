#include "project/jobs/job_maker.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml_writer.h"
#include "policy/lifecycle/transition.h"
#include "project/admin_xml.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"
#include "project/jobs/input_safety.h"
#include "project/results/outputs.h"
#include "project/submitters/vetting.h"
#include "wrapping/archive.h"

namespace allot::project {
namespace {

using Fault = SubmitError::Kind;

// The sizes of the stock columns.
constexpr std::size_t longest_description = 65535;
constexpr std::size_t longest_job_name = 185;

std::string checksums_of(const StagedFile& file) {
  return xml::element("md5_cksum", file.md5) + xml::element("nbytes", file.size);
}

std::string urls_of(const std::string& url, bool gzip) {
  return xml::element("url", url) + (gzip ? xml::element("gzipped_url", url + ".gz") : "");
}

std::string remote_source(const InputTemplate::File& file, const std::string& name) {
  std::string text;
  for (const std::string& folder : file.folders) text += urls_of(folder + name, file.gzip);
  return text + file.checksums;
}

void add_publications(std::vector<Publication>& files, const JobInput& input,
                      const std::string& name) {
  if (!input.file.md5.empty()) files.push_back({input.file, name});
  if (input.gzipped) files.push_back({*input.gzipped, name + ".gz"});
}

bool is_client_name(const std::string& name) {
  return survives_client_state(name) && trim(name) == name && name.size() < 250 &&
         !contains(name, "\\") && !wrapping::is_reserved(fs::path(name).begin()->native());
}

void check_job_name(const std::string& name, const Requester& requester) {
  if (name.size() > longest_job_name)
    throw SubmitError(Fault::too_large, "this is too long for a job's name: " + name);
  // By BOINC's rule its inputs would stay for good, and past any quota.
  if (requester.submitter && contains(name, "nodelete"))
    throw SubmitError(Fault::forbidden,
                      R"(only the admin's jobs may have "nodelete" in their names)");
}

void keep_off_own_files(const std::string& name, const Abilities& abilities) {
  if (!replaces_own_file(name, abilities)) return;
  throw SubmitError(
      Fault::invalid,
      fmt::format("the input {} has the name of one of the app's own files", printable(name)));
}

}  // namespace

struct JobMaker::Description {
  std::string files;
  std::string references;
  wrapping::Instructions instructions;
  std::set<std::string> names;

  // Other jobs may need a shared file, so the end of this one must leave it.
  void add(const std::string& name, const std::string& source, const std::string& flags,
           const std::string& open_name, const std::string& reference, bool shared) {
    const bool keep = shared && !contains(flags, "<no_delete/>");
    files += xml::parent(
        "file_info", xml::element("name", name) + source + flags + (keep ? "<no_delete/>\n" : ""));
    references += xml::parent("file_ref", xml::element("file_name", name) +
                                              xml::element("open_name", open_name) + reference);
  }
};

JobMaker::JobMaker(const config::Project& project, const BatchSpec& spec, AppId app,
                   Abilities abilities, TimePoint now)
    : project_(project),
      spec_(spec),
      app_(app),
      now_(now),
      abilities_(std::move(abilities)),
      template_(spec.input_template.value_or(InputTemplate{})),
      warnings_(template_.warnings),
      outputs_(settle_outputs()),
      writer_(project),
      common_(bare_job({}, warnings_)) {
  if (spec.outputs.empty() ? spec.output_template.has_value() : !gives_instructions())
    check_outputs(outputs_);
  if (spec.resumable && !gives_instructions()) throw unsupported("--resumable needs the wrapper");
  if (!abilities_.earlier_wrapper.empty()) {
    warnings_.push_back("a restarted task will find the files of its first run, because " +
                        abilities_.earlier_wrapper);
  }
  warnings_.insert(warnings_.end(), spec.jobs.warnings.begin(), spec.jobs.warnings.end());
  for (InputTemplate::File& file : template_.files) {
    if (!file.fixed_name.empty()) file.checksums = fixed_source(file);
  }
}

// With all that does not follow from its name, its arguments or its inputs.
db::NewJob JobMaker::bare_job(const JobSpec& job, std::vector<std::string>& warnings) const {
  db::NewJob bare = settle_figures(spec_.figures_for(job), template_of(job).figures, warnings);
  bare.figures.pinned_number = spec_.version;
  Workunit& workunit = bare.workunit;
  workunit.app = app_;
  workunit.rules.trusted_only = spec_.trusted_only;
  workunit.rules.needs_wrapper = gives_instructions();
  workunit.output_template = outputs_for(job).stored_name();
  // With its results made here, the life cycle has nothing to do for a job until one is sent.
  workunit.transition_time =
      project_.options.life_cycle ? policy::idle_until(workunit, now_) : now_;
  return bare;
}

const InputTemplate& JobMaker::template_of(const JobSpec& job) const {
  return job.input_template ? *job.input_template : template_;
}

const OutputTemplate& JobMaker::outputs_for(const JobSpec& job) const {
  return job.output_template ? *job.output_template : outputs_;
}

// The client may put a link where a template's output is to be, and takes away what is there.
void JobMaker::check_outputs(const OutputTemplate& outputs) const {
  if (!spec_.requester.submitter) return;
  for (const std::string& name : outputs.names()) {
    const auto is_same = [&](const std::string& own) { return lower(own) == lower(name); };
    if (std::ranges::none_of(abilities_.own_files, is_same)) continue;
    throw SubmitError(
        Fault::invalid,
        fmt::format("the output {} has the name of one of the app's own files", printable(name)));
  }
}

bool JobMaker::may_have_client_use(const std::string& name) const {
  return is_client_name(name) && (!spec_.requester.submitter || is_harmless_open_name(name));
}

SubmitError JobMaker::unsupported(std::string_view what) const {
  return {Fault::unsupported, fmt::format("{}, and {}", what, abilities_.obstacle)};
}

OutputTemplate JobMaker::settle_outputs() const {
  if (spec_.outputs.empty() && spec_.output_template) return *spec_.output_template;
  std::vector<std::string> names;
  for (const std::string& output : spec_.outputs) {
    std::string name = fs::path(output).lexically_normal();
    const bool is_folder = name.ends_with('/') || name == ".";
    if (name.ends_with('/')) name.pop_back();
    if (!stays_inside(output) || std::ranges::count(names, name) > 0) {
      throw SubmitError(
          Fault::invalid,
          fmt::format(R"(the output "{}" {})", printable(output),
                      stays_inside(output) ? "is named twice" : "lies outside the task's folder"));
    }
    if (!gives_instructions() &&
        (is_folder || wrapping::is_pattern(name) || !may_have_client_use(name))) {
      throw unsupported(fmt::format(R"(the output "{}" is no plain file that a client can name)",
                                    printable(output)));
    }
    names.push_back(name);
  }
  if (names.empty() && abilities_.wrapped) names.emplace_back(wrapping::standard_output);
  using enum OutputTemplate::Taken;
  if (gives_instructions()) {
    OutputTemplate outputs(names, spec_.output_limit, by_wrapper);
    if (project_.options.life_cycle) outputs.keep_stdout_beside();
    return outputs;
  }
  // The guard is an output of its own, which the stock daemons would count.
  const bool guarded = !abilities_.earlier_wrapper.empty() ||
                       (project_.options.life_cycle && !abilities_.runs_on_windows);
  return {names, spec_.output_limit, guarded ? files_only : by_client};
}

// Anybody may ask the web server for a name. So a submitter's must not follow from the content
// alone, or others could tell whether it has some file.
std::string JobMaker::mark_of(const StagedFile& file) const {
  const auto& submitter = spec_.requester.submitter;
  return submitter ? hmac_hex(submitter->secret, file.md5).substr(0, file.md5.size()) : file.md5;
}

std::string JobMaker::shared_name(const JobInput& input) const {
  return fmt::format("{}{}_{}", spec_.requester.submitter ? submitted_input_prefix : "",
                     mark_of(input.file), plain_name(input.place.name));
}

// Where a client gets a file that the template names, and how it checks it.
std::string JobMaker::fixed_source(const InputTemplate::File& file) const {
  if (!file.folders.empty()) return remote_source(file, file.fixed_name);
  const InputSpec staged{input_path(project_, file.fixed_name), file.fixed_name};
  return urls_of(input_url(project_, file.fixed_name), false) +
         checksums_of(measure(content_of(list_inputs({&staged, 1}, Folders::packed, {}).at(0))));
}

const InputTemplate::File* JobMaker::place_at(const JobSpec& job, std::size_t index) const {
  const auto places = template_of(job).places();
  return index < places.size() ? places[index] : nullptr;
}

std::vector<JobInput> JobMaker::list(const JobSpec& job, std::span<const InputSpec> inputs,
                                     std::size_t first_place) const {
  const auto all_places = template_of(job).places();
  const auto places = std::span(all_places).subspan(std::min(first_place, all_places.size()));
  const Folders by_itself = gives_instructions() ? Folders::packed : Folders::listed;
  std::vector<JobInput> listed = list_inputs(
      inputs, spec_.template_for(job) != nullptr ? Folders::visible : by_itself, places);
  if (spec_.requester.submitter) require_harmless_inputs(listed, places, abilities_);
  return listed;
}

void JobMaker::read_shared(JobInput& input, bool gzip, Staging* staging) const {
  input.is_shared = true;
  // An earlier batch has often published it.
  input.file = measure(content_of(input));
  if (staging != nullptr && !staging->adopt(hashed_name(project_, shared_name(input))))
    input.file = staging->stage(content_of(input));
  if (!gzip) return;
  const Content packed = gzipped(content_of(input));
  input.gzipped = staging != nullptr ? staging->stage(packed) : measure(packed);
}

void JobMaker::read_common(JobInput& input, bool gzip, Staging* staging) {
  CommonFiles& known = staging != nullptr ? staged_common_ : measured_common_;
  const auto [entry, is_new] = known.try_emplace({input.source, input.place.name, gzip}, input);
  if (is_new) read_shared(entry->second, gzip, staging);
  input = entry->second;
}

void JobMaker::read_shared_inputs(Staging* staging) {
  const JobSpec any_job;
  shared_ = list(any_job, spec_.shared_inputs, 0);
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    const InputTemplate::File* place = place_at(any_job, i);
    shared_[i].is_shared = true;
    if (place == nullptr || place->folders.empty())
      read_shared(shared_[i], place != nullptr && place->gzip, staging);
  }
}

std::vector<JobInput> JobMaker::read_own_inputs(const JobSpec& job, Staging* staging) {
  const auto take = [&](const Content& content) {
    return staging != nullptr ? staging->stage(content) : measure(content);
  };
  std::vector<JobInput> inputs = list(job, job.inputs, shared_.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputTemplate::File* place = place_at(job, shared_.size() + i);
    if (place != nullptr && !place->folders.empty()) continue;
    const bool gzip = place != nullptr && place->gzip;
    if (spec_.common_files.contains(inputs[i].source)) {
      read_common(inputs[i], gzip, staging);
      continue;
    }
    inputs[i].file = take(content_of(inputs[i]));
    if (gzip) inputs[i].gzipped = take(gzipped(content_of(inputs[i])));
  }
  return inputs;
}

std::vector<Publication> JobMaker::shared_files() const {
  std::vector<Publication> files;
  for (const JobInput& input : shared_)
    add_publications(files, input, hashed_name(project_, shared_name(input)));
  for (const auto& [key, input] : staged_common_)
    add_publications(files, input, hashed_name(project_, shared_name(input)));
  return files;
}

std::string JobMaker::fingerprint() const {
  std::string request =
      fmt::format("{} {} {} {}", spec_.app, spec_.jobs.size, common_.workunit.target_nresults,
                  common_.workunit.output_template);
  for (const std::size_t index : {std::size_t{0}, spec_.jobs.size - 1}) {
    const JobSpec job = spec_.jobs.at(index);
    request += wrapping::encode({job.arguments});
    for (const InputSpec& input : job.inputs) request += fs::weakly_canonical(input.source);
  }
  for (const JobInput& input : shared_) request += shared_name(input);
  return md5_hex(request);
}

void JobMaker::claim_name(Description& text, const std::string& name, bool through_client) const {
  const std::string shown = printable(name);
  if (!stays_inside(name) && through_client)
    throw SubmitError(Fault::invalid, shown + " would lie outside the task's folder");
  if (!text.names.insert(name).second)
    throw SubmitError(Fault::invalid, "a job would have two input files named " + shown);
  keep_off_own_files(name, abilities_);
  const bool is_overwritten =
      !abilities_.earlier_wrapper.empty() && name == wrapping::standard_output;
  if (through_client && (is_overwritten || !may_have_client_use(name))) {
    const std::string what = fmt::format(R"(a client cannot give a file the name "{}")", shown);
    throw gives_instructions() ? SubmitError(Fault::invalid, what) : unsupported(what);
  }
}

void JobMaker::describe_input(Description& text, const JobInput& input,
                              const InputTemplate::File* place, const std::string& stored_name,
                              bool shared) const {
  const std::string own_name = input.source.filename();
  if (place != nullptr)
    keep_off_own_files(place->open_name.empty() ? own_name : place->open_name, abilities_);
  if (place != nullptr && !place->folders.empty()) {
    if (!is_safe_file_name(own_name) || !is_client_name(own_name))
      throw SubmitError(Fault::invalid, printable(own_name) + " cannot be the name of a file");
    text.add(own_name, remote_source(*place, own_name), place->flags,
             place->open_name.empty() ? own_name : place->open_name, place->reference, shared);
    return;
  }
  std::string source = urls_of(input_url(project_, stored_name), input.gzipped.has_value()) +
                       checksums_of(input.file);
  if (input.gzipped) source += xml::element("gzipped_nbytes", input.gzipped->size);
  if (place != nullptr) {
    const std::string& open_name = place->open_name.empty() ? own_name : place->open_name;
    if (place->open_name.empty() || place->is_submitters) claim_name(text, open_name, true);
    text.add(stored_name, source, place->flags, open_name, place->reference, shared);
  } else if (gives_instructions()) {
    if (input.place.name != ".") {
      claim_name(text, input.place.name, false);
    } else {
      for (const fs::directory_entry& entry : fs::directory_iterator(input.source))
        claim_name(text, entry.path().filename(), false);
    }
    // The wrapper makes the copy, and so the client need not.
    text.add(stored_name, source, "", wrapping::input_slot(text.instructions.inputs.size()), "",
             shared);
    text.instructions.inputs.push_back(input.place);
  } else {
    claim_name(text, input.place.name, true);
    text.add(stored_name, source, "", input.place.name, "<copy_file/>\n", shared);
  }
}

std::string JobMaker::command_line(const Description& text, const JobSpec& job) const {
  if (gives_instructions()) {
    wrapping::Instructions instructions = text.instructions;
    instructions.arguments = job.arguments;
    instructions.resumable = spec_.resumable;
    instructions.cpus = common_.workunit.rules.cpus;
    outputs_for(job).instruct(instructions);
    return wrapping::encode(instructions);
  }
  try {
    // A template's own line is written for the client, quotes and all.
    return client_line(job.arguments,
                       abilities_.runs_on_windows && template_of(job).command_line.empty());
  } catch (const std::invalid_argument& error) {
    throw unsupported(fmt::format("{}. A client cannot carry that", error.what()));
  }
}

MadeJob JobMaker::make(const JobSpec& job, const std::vector<JobInput>& own_inputs,
                       const std::string& name, int batch) {
  check_job_name(name, spec_.requester);
  const InputTemplate& form = template_of(job);
  const std::size_t count = shared_.size() + own_inputs.size();
  if (const std::size_t places = form.places().size();
      spec_.template_for(job) != nullptr && places != count) {
    throw SubmitError(Fault::invalid, fmt::format("{} takes {} input files, and a job has {}",
                                                  form.name, places, count));
  }

  if (job.output_template) check_outputs(*job.output_template);
  const bool differs = job.estimate || job.priority || job.input_template || job.output_template;
  std::vector<std::string> unheard;
  MadeJob made{differs ? bare_job(job, unheard) : common_};
  made.rows.input = job.input;
  made.rows.row = job.row;
  double input_bytes = 0;
  Description text;
  std::size_t next = 0;
  const auto describe_next = [&](const InputTemplate::File* place) {
    const JobInput& input =
        next < shared_.size() ? shared_[next] : own_inputs[next - shared_.size()];
    const bool shared = input.is_shared;
    const std::string stored_name =
        shared ? shared_name(input)
               : fmt::format("{:.12}_{}_{}", mark_of(input.file), name, next - shared_.size());
    describe_input(text, input, place, stored_name, shared);
    if (!shared && !input.file.md5.empty())
      add_publications(made.files, input, hashed_name(project_, stored_name));
    input_bytes += static_cast<double>(input.file.size);
    ++next;
  };
  for (const InputTemplate::File& file : form.files) {
    if (file.fixed_name.empty()) {
      describe_next(&file);
    } else {
      text.add(file.fixed_name, file.checksums, file.flags,
               file.open_name.empty() ? file.fixed_name : file.open_name, file.reference, true);
    }
  }
  while (next < count) describe_next(nullptr);
  // The client counts an input and its copy in the task's folder, and aborts a task past its bound.
  if (!spec_.figures.disk && !form.figures.disk)
    made.rows.figures.disk = std::max(made.rows.figures.disk, Bytes{3 * input_bytes});

  Workunit& workunit = made.rows.workunit;
  workunit.batch = batch;
  workunit.name = name;
  workunit.xml = fmt::format("{}<workunit>\n<command_line>\n{}\n</command_line>\n{}{}</workunit>\n",
                             text.files, xml::escape(command_line(text, job)), text.references,
                             form.other_elements);
  if (workunit.xml.size() > longest_description) {
    throw SubmitError(Fault::too_large,
                      fmt::format("the arguments and the list of files of {} take {} bytes, and "
                                  "the limit is {}; put some in an input file",
                                  name, workunit.xml.size(), longest_description));
  }
  for (int result = 0; result < workunit.target_nresults; ++result) {
    const std::string task = fmt::format("{}_{}", name, result);
    workunit.results.push_back({.name = task,
                                .xml = writer_.write(outputs_for(job), task),
                                .priority = workunit.priority});
  }
  return made;
}

}  // namespace allot::project
