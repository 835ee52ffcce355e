#include "project/job_maker.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml.h"
#include "project/apps.h"
#include "project/downloads.h"
#include "project/storage.h"
#include "project/transition.h"

namespace allot::project {
namespace {

constexpr double default_bound_ratio = 24;
constexpr int spare_copies = 3;

// The wrapper connects the program's standard streams to files of these names.
constexpr const char* standard_input = "stdin";
constexpr const char* standard_output = "stdout";

fs::path template_to_use(const config::Project& project, const fs::path& given,
                         const std::string& usual_name) {
  const fs::path usual = project.directory / "templates" / usual_name;
  return given.empty() && fs::exists(usual) ? usual : given;
}

OutputTemplate outputs_for(const config::Project& project, const Submission& wanted,
                           const App& app) {
  if (!wanted.outputs.empty()) return {wanted.outputs, wanted.output_limit};
  const fs::path file = template_to_use(project, wanted.output_template, app.name + "_out");
  if (!file.empty()) return OutputTemplate(file);
  return {std::vector<std::string>(is_wrapped(app) ? 1 : 0, standard_output), wanted.output_limit};
}

std::vector<fs::path> inputs_in(const fs::path& folder) {
  std::vector<fs::path> paths = visible_entries(folder);
  if (paths.empty()) throw std::runtime_error(folder.string() + " holds no input files");
  return paths;
}

// Returns the file's MD5 and the elements by which a client checks it.
std::pair<std::string, std::string> checksums_of(const fs::path& path) {
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw std::runtime_error(path.string() + " is not a plain file");
  }
  const std::string md5 = file_md5(path);
  return {md5, fmt::format("<md5_cksum>{}</md5_cksum>\n<nbytes>{}</nbytes>\n", md5,
                           fs::file_size(path))};
}

std::string url_element(std::string_view url) {
  return fmt::format("<url>{}</url>\n", xml::escape(url));
}

}  // namespace

JobMaker::JobMaker(const config::Project& project, const Submission& wanted, const App& app,
                   TimePoint now)
    : project_(project),
      wanted_(wanted),
      template_file_(template_to_use(project, wanted.input_template, app.name + "_in")),
      template_(template_file_.empty() ? InputTemplate{} : read_input_template(template_file_)),
      outputs_(outputs_for(project, wanted, app)),
      writer_(project) {
  if (!wanted.command_line.empty()) template_.command_line = wanted.command_line;
  if (wanted.each.empty() && contains(template_.command_line, "{input}")) {
    throw std::invalid_argument("{input} stands for a job's own file, so it needs --each FOLDER");
  }
  if (!wanted.input_name.empty())
    require_plain_name(wanted.input_name, "the name of an input file");
  for (InputTemplate::File& file : template_.files) {
    if (!file.fixed_name.empty()) file.checksums = source_of(file);
  }
  for (const fs::path& path : wanted.inputs) {
    const std::string logical = path.filename().string();
    if (template_file_.empty()) require_plain_name(logical, "the name of an input file");
    const auto [md5, checksums] = checksums_of(path);
    shared_.push_back(
        {path, logical, fmt::format("{}_{}", md5, plain_name(logical)), checksums, true});
  }
  if (!wanted.each.empty()) list_entries();
  settle_figures();
  common_.work.app = app.id;
  common_.work.output_template = outputs_.store(project);
  // With its copies made here, the life cycle has nothing to do for a job until one is sent.
  common_.work.next_look = project.options.life_cycle ? life::idle_until(common_.work, now) : now;
}

void JobMaker::list_entries() {
  std::set<std::string> taken;  // The database takes names that differ in case for the same.
  for (fs::path& path : inputs_in(wanted_.each)) {
    const std::string name = path.filename().string();
    std::string label = plain_name(name, 60);
    if (!taken.insert(lower(label)).second) label += fmt::format("_{:.8}", md5_hex(name));
    entries_.push_back({std::move(path), label});
  }
}

void JobMaker::settle_figures() {
  const auto figure = [&](const char* name, double otherwise) {
    const auto found = template_.figures.find(name);
    return found == template_.figures.end() || wanted_.insisted.contains(name) ? otherwise
                                                                               : found->second;
  };
  const auto whole = [&](const char* name, int otherwise) {
    return static_cast<int>(std::min(figure(name, otherwise), 1e9));
  };
  const Job& asked = wanted_.figures;
  Job& demands = common_.figures = asked;
  demands.memory = {figure("rsc_memory_bound", asked.memory.value)};
  demands.disk = {figure("rsc_disk_bound", asked.disk.value)};
  demands.bandwidth = figure("rsc_bandwidth_bound", asked.bandwidth);

  life::Work& work = common_.work;
  work.estimate = {figure("rsc_fpops_est", asked.estimate.value)};
  work.bound = {figure("rsc_fpops_bound", asked.bound.value)};
  if (work.bound.value == 0) work.bound = work.estimate * default_bound_ratio;
  work.delay_bound =
      Seconds{std::min(figure("delay_bound", asked.delay_bound.count()), 365 * one_day.count())};
  work.priority = whole("priority", asked.priority);
  work.size_class = whole("size_class", -1);
  work.credit = figure("credit", 0);
  work.quorum =
      std::max(1, whole("min_quorum", wanted_.quorum > 0 ? wanted_.quorum : wanted_.copies));
  work.wanted = std::max(work.quorum, whole("target_nresults", wanted_.copies));
  work.max_errors = whole("max_error_results", spare_copies);
  work.max_successes = whole("max_success_results", work.wanted + spare_copies);
  work.max_copies = whole("max_total_results", work.max_successes + spare_copies);

  const auto require = [&](bool holds, std::string_view otherwise) {
    if (!holds) throw std::runtime_error(fmt::format("{}: {}", template_file_.string(), otherwise));
  };
  require(work.estimate.value > 0 && work.delay_bound >= Seconds{1},
          "<rsc_fpops_est> and <delay_bound> must be positive");
  require(work.wanted <= std::min({work.max_successes, work.max_copies, 100}),
          fmt::format("{} copies are more than <max_success_results>, <max_total_results> or 100",
                      work.wanted));
}

// Where a client gets a file that the template names, and how it checks it.
std::string JobMaker::source_of(const InputTemplate::File& fixed) const {
  if (fixed.folders.empty()) {
    return url_element(input_url(project_, fixed.fixed_name)) +
           checksums_of(input_path(project_, fixed.fixed_name)).second;
  }
  std::string urls;
  for (const std::string& folder : fixed.folders) urls += url_element(folder + fixed.fixed_name);
  return urls + fixed.checksums;
}

std::size_t JobMaker::count() const {
  return wanted_.each.empty() ? static_cast<std::size_t>(wanted_.count) : entries_.size();
}

std::string JobMaker::fingerprint() const {
  std::string request = fmt::format("{} {} {} {} {} {}", wanted_.app, count(), common_.work.wanted,
                                    common_.work.output_template, template_.command_line,
                                    fs::weakly_canonical(wanted_.each).string());
  for (const Input& input : shared_) request += input.stored_name;
  return md5_hex(request);
}

std::vector<JobMaker::Input> JobMaker::own_inputs(const Entry& entry,
                                                  const std::string& job) const {
  std::vector<Input> inputs;
  const auto add = [&](const fs::path& path, const std::string& logical) {
    const auto [md5, checksums] = checksums_of(path);
    inputs.push_back(
        {path, logical, fmt::format("{:.12}_{}_{}", md5, job, inputs.size()), checksums});
  };
  if (fs::is_directory(entry.path)) {
    for (const fs::path& path : inputs_in(entry.path))
      add(path, plain_name(path.filename().string()));
  } else if (!wanted_.input_name.empty()) {
    add(entry.path, wanted_.input_name);
  } else {
    add(entry.path, contains(template_.command_line, "{input}") ? entry.label : standard_input);
  }
  return inputs;
}

InputTemplate JobMaker::layout_for(const std::vector<Input>& inputs) const {
  InputTemplate layout = template_;
  if (!template_file_.empty()) {
    const auto places = std::ranges::count(layout.files, "", &InputTemplate::File::fixed_name);
    if (places == std::ssize(inputs)) return layout;
    throw std::runtime_error(fmt::format("{} takes {} input files, and a job has {}",
                                         template_file_.string(), places, inputs.size()));
  }
  for (const Input& input : inputs) {
    if (std::ranges::count(inputs, input.logical_name, &Input::logical_name) > 1) {
      throw std::runtime_error("a job would have two input files named " + input.logical_name);
    }
    layout.files.push_back({.reference = fmt::format("<open_name>{}</open_name>\n<copy_file/>\n",
                                                     input.logical_name)});
  }
  return layout;
}

std::string JobMaker::describe(const std::vector<Input>& inputs, std::size_t index) const {
  const InputTemplate layout = layout_for(inputs);
  std::string files;
  std::string references;
  std::vector<std::string> own_names;
  auto next = inputs.begin();
  for (const InputTemplate::File& file : layout.files) {
    const Input* input = file.fixed_name.empty() ? &*next++ : nullptr;
    const std::string name = input != nullptr ? input->stored_name : xml::escape(file.fixed_name);
    const bool shared = input == nullptr || input->shared;
    // Other jobs may need a shared file, so the end of this one must leave it.
    files += fmt::format(
        "<file_info>\n<name>{}</name>\n{}{}{}</file_info>\n", name,
        input != nullptr ? url_element(input_url(project_, name)) + input->checksums
                         : file.checksums,
        file.flags, shared && !contains(file.flags, "<no_delete/>") ? "<no_delete/>\n" : "");
    references +=
        fmt::format("<file_ref>\n<file_name>{}</file_name>\n{}</file_ref>\n", name, file.reference);
    if (!shared) own_names.push_back(xml::Document(file.reference).top()["open_name"].text());
  }
  const std::string arguments =
      replace_all(replace_all(layout.command_line, "{n}", std::to_string(index + 1)), "{input}",
                  fmt::to_string(fmt::join(own_names, " ")));
  return fmt::format("{}<workunit>\n<command_line>\n{}\n</command_line>\n{}{}</workunit>\n", files,
                     xml::escape(arguments), references, layout.other_elements);
}

MadeJob JobMaker::make(std::size_t index, const std::string& stem, int batch) {
  MadeJob job{common_};
  life::Work& work = job.rows.work;
  work.batch = batch;
  work.name = stem;
  std::vector<Input> inputs = shared_;
  if (!entries_.empty()) {
    work.name += '_' + entries_[index].label;
    std::ranges::move(own_inputs(entries_[index], work.name), std::back_inserter(inputs));
  } else if (count() > 1) {
    work.name += fmt::format("_{}", index + 1);
  }
  if (work.name.size() > 185)
    throw std::runtime_error("this is too long for a job's name: " + work.name);
  work.xml = describe(inputs, index);
  if (work.xml.size() > 65535) throw std::runtime_error("the job's description exceeds 64 KiB");
  for (const Input& input : inputs) {
    if (!input.shared || index == 0)
      job.files.push_back({input.source, input_path(project_, input.stored_name)});
  }
  for (int copy = 0; copy < work.wanted; ++copy) {
    const std::string name = fmt::format("{}_{}", work.name, copy);
    work.copies.push_back(
        {.name = name, .xml = writer_.write(outputs_, name), .priority = work.priority});
  }
  return job;
}

}  // namespace allot::project
