#include "web/submitters/stock/request.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "base/xml.h"
#include "project/files/downloads.h"
#include "project/jobs/submit_error.h"
#include "project/submitters/physical_files.h"
#include "project/submitters/vetting.h"

namespace allot::web::stock {
namespace {

using project::SubmitError;
using Fault = SubmitError::Kind;

constexpr std::size_t most_request_tags = 3'000'000;
constexpr std::size_t most_output_templates = 1000;  // Each becomes a file.
constexpr double largest_id = 2'147'483'647;

constexpr auto verbatim_elements =
    std::to_array<std::string_view>({"source", "input_template", "output_template"});

SubmitError holds_markup(const xml::Element& element) {
  return {Fault::invalid,
          fmt::format("<{}> holds markup; write &lt; for each '<' in it", element.name())};
}

std::string text_of(const xml::Element& element) {
  if (!element.children().empty()) throw holds_markup(element);
  return element.text();
}

std::vector<std::string> texts_of(const xml::Element& parent, const char* name) {
  std::vector<std::string> texts;
  std::ranges::transform(parent.children(name), std::back_inserter(texts), text_of);
  return texts;
}

// Unlike any other text, a file's content keeps the blanks at its ends.
std::string content_in(const xml::Element& source) {
  const std::string_view raw = source.raw();
  if (raw.find_first_of("<&") == std::string_view::npos) return std::string(raw);
  if (static_cast<std::size_t>(std::ranges::count(raw, '<')) > most_request_tags)
    throw holds_markup(source);
  pugi::xml_document pieces;
  const std::string wrapped = fmt::format("<a>{}</a>", raw);
  if (!pieces.load_buffer(wrapped.data(), wrapped.size(),
                          pugi::parse_cdata | pugi::parse_escapes | pugi::parse_ws_pcdata,
                          pugi::encoding_utf8) ||
      !pieces.first_child().next_sibling().empty())
    throw holds_markup(source);
  std::string content;
  for (const pugi::xml_node piece : pieces.first_child().children()) {
    if (piece.type() == pugi::node_element) throw holds_markup(source);
    content += piece.value();
  }
  return content;
}

std::optional<double> number_of(const xml::Element& element, double least, double most) {
  const std::string text = text_of(element);
  if (text.empty()) return std::nullopt;
  const std::optional<double> value = to_number(text);
  if (value && *value >= least && *value <= most) return value;
  throw SubmitError(Fault::invalid, fmt::format("<{}> must be a number from {:.10g} to {:.10g}",
                                                element.name(), least, most));
}

int id_of(const xml::Element& element) {
  return static_cast<int>(number_of(element, 0, largest_id).value_or(0));
}

TimePoint time_of(const xml::Element& element) {
  return later(TimePoint{}, Seconds{number_of(element, 0, 1e10).value_or(0)});
}

// The clients write 0 for a figure that they have not been given.
std::optional<double> figure_of(const xml::Element& element) {
  const std::optional<double> value = number_of(element, 0, 1e30);
  return value == 0 ? std::nullopt : value;
}

std::optional<double> priority_of(const xml::Element& parent) {
  return number_of(parent["priority"], -largest_id, largest_id);
}

Request::Input read_input(const xml::Element& file) {
  static const std::map<std::string, std::string_view> refused_modes{
      {"local", "the server reads no path that a submitter names"},
      {"semilocal", "the server fetches no URL"},
      {"remote", "a submitter cannot send volunteers to another server"},
      {"sandbox", "this project has no sandbox"}};
  const std::string mode = text_of(file["mode"]);
  if (mode == "inline") return {true, content_in(file["source"])};
  if (mode == "local_staged") {
    std::string name(trim(content_in(file["source"])));
    project::require_physical_name(name);
    return {false, std::move(name)};
  }
  const auto why = refused_modes.find(mode);
  throw SubmitError(
      Fault::forbidden,
      fmt::format(
          R"(the file mode "{}" is refused, because {}; send the file with upload_files, and give it the mode local_staged)",
          head(mode, 60), why != refused_modes.end() ? why->second : "there is no such mode"));
}

// Jobs with the same text share one template.
class JobReader {
 public:
  Request::Job read(const xml::Element& element) {
    for (const char* target : {"target_host", "target_user", "target_team"}) {
      if (id_of(element[target]) != 0)
        throw SubmitError(
            Fault::forbidden,
            fmt::format("<{}> is refused, because only the admin chooses who runs a job", target));
    }
    Request::Job job{text_of(element["name"]), text_of(element["command_line"]),
                     figure_of(element["rsc_fpops_est"]), priority_of(element)};
    if (!job.name.empty()) claim(job.name);
    std::ranges::transform(element.children("input_file"), std::back_inserter(job.inputs),
                           read_input);
    job.input_template =
        template_in(element["input_template"], inputs_, project::vet_input_template);
    job.output_template =
        template_in(element["output_template"], outputs_, project::vet_output_template);
    if (outputs_.size() > most_output_templates)
      throw SubmitError(
          Fault::too_large,
          fmt::format("a request can have {} different output templates", most_output_templates));
    return job;
  }

 private:
  template <class T>
  using ByText = std::map<std::string_view, std::shared_ptr<const T>>;

  template <class T>
  static std::shared_ptr<const T> template_in(const xml::Element& element, ByText<T>& known,
                                              T (*vet)(std::string_view)) {
    if (!element) return nullptr;
    std::shared_ptr<const T>& form = known[element.raw()];
    if (!form) form = std::make_shared<const T>(vet(element.raw()));
    return form;
  }

  void claim(const std::string& name) {
    try {
      project::require_plain_name(head(name, 200), "the name of a job");
    } catch (const std::invalid_argument& error) {
      throw SubmitError(Fault::invalid, error.what());
    }
    if (!names_.insert(lower(name)).second)
      throw SubmitError(Fault::invalid, "two jobs are named " + name);
  }

  std::set<std::string> names_;
  ByText<project::InputTemplate> inputs_;
  ByText<project::OutputTemplate> outputs_;
};

void read_batch(const xml::Element& batch, Request& request) {
  for (const char* path :
       {"input_template_filename", "output_template_filename", "workunit_template_file"}) {
    if (text_of(batch[path]).empty()) continue;
    throw SubmitError(Fault::forbidden,
                      fmt::format("<{}> is refused, because the server reads no path that a "
                                  "submitter names; give the jobs the template's text",
                                  path));
  }
  const xml::Element given = batch["job_params"];
  request.version = id_of(batch["app_version_num"]);
  request.figures = {.estimate = figure_of(given["rsc_fpops_est"]),
                     .bound = figure_of(given["rsc_fpops_bound"]),
                     .memory = figure_of(given["rsc_memory_bound"]),
                     .disk = figure_of(given["rsc_disk_bound"]),
                     .delay_bound = figure_of(given["delay_bound"]),
                     .priority = batch["allocation_priority"] ? std::nullopt : priority_of(batch)};
  JobReader reader;
  for (const xml::Element& job : batch.children("job")) request.jobs.push_back(reader.read(job));
}

}  // namespace

Opening read_opening(std::string_view text) {
  text = text.substr(0, longest_opening);
  const std::string_view key = after(text, "<authenticator>");
  const std::size_t end = key.find("</authenticator>");
  Opening opening{.key = std::string(trim(key.substr(0, end == std::string_view::npos ? 0 : end)))};
  do {
    text = after(text, "<");
  } while (text.starts_with('?') || text.starts_with('!'));
  opening.call = text.substr(0, text.find_first_of("/> \t\r\n"));
  return opening;
}

Request read_request(std::string_view text) {
  const xml::Document document(
      text, {.opaque = verbatim_elements, .check_count = [](std::size_t tags) {
               if (tags > most_request_tags)
                 throw SubmitError(
                     Fault::too_large,
                     "the request has too many elements; submit the jobs in several batches");
             }});
  const std::vector<xml::Element> roots = document.top().children();
  if (const auto& error = document.error(); error || roots.size() != 1) {
    throw SubmitError(Fault::invalid, error ? fmt::format("the request is not XML: line {}: {}",
                                                          error->line, error->what)
                                            : "the request must be one XML element");
  }
  const xml::Element call = roots.front();
  const xml::Element batch = call["batch"];
  const xml::Element subject = batch ? batch : call;
  Request request{.app = text_of(subject["app_name"]),
                  .batch_id = id_of(subject["batch_id"]),
                  .job_id = static_cast<WorkunitId>(number_of(call["job_id"], 0, 1e15).value_or(0)),
                  .batch_names = texts_of(subject, "batch_name"),
                  .job_names = texts_of(call, "job_name"),
                  .physical_names = texts_of(call, "phys_name"),
                  .expire_time = time_of(subject["expire_time"]),
                  .delete_time = time_of(call["delete_time"]),
                  .wants_cpu_time = call["get_cpu_time"].flag(),
                  .wants_details = call["get_job_details"].flag()};
  std::erase(request.batch_names, "");
  if (batch) read_batch(batch, request);
  return request;
}

}  // namespace allot::web::stock
