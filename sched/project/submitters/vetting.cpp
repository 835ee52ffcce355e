#include "project/submitters/vetting.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "base/text.h"
#include "project/admin_xml.h"
#include "project/jobs/submit_error.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

constexpr const char* input_title = "the input template";
constexpr const char* output_title = "the output template";
constexpr double most_submitted_results = 100;
constexpr double largest_submitted_output = 1e12;

// The children that each element may have. One that is not listed may have none.
using Grammar = std::map<std::string_view, std::vector<std::string_view>>;

const Grammar& input_grammar() {
  static const Grammar grammar{
      {"input_template", {"file_info", "workunit"}},
      {"file_info", {"number", "gzip"}},
      {"workunit",
       {"file_ref", "command_line", "rsc_fpops_est", "rsc_fpops_bound", "rsc_memory_bound",
        "rsc_disk_bound", "rsc_bandwidth_bound", "delay_bound", "min_quorum", "target_nresults",
        "max_error_results", "max_success_results", "max_total_results", "priority"}},
      {"file_ref", {"file_number", "open_name", "copy_file"}}};
  return grammar;
}

// "outfile_" stands for that with any number.
const Grammar& output_grammar() {
  static const Grammar grammar{
      {"output_template", {"file_info", "result"}},
      {"file_info",
       {"name", "max_nbytes", "url", "upload_url", "generated_locally", "upload_when_present",
        "gzip_when_done"}},
      {"name", {"outfile_"}},
      {"url", {"upload_url"}},
      {"upload_url", {"upload_url"}},
      {"result", {"file_ref", "report_immediately"}},
      {"file_ref", {"file_name", "open_name", "copy_file", "optional", "no_validate"}},
      {"file_name", {"outfile_"}}};
  return grammar;
}

void vet_value(AdminXml& source, const xml::Element& element, std::string_view parent) {
  const std::string_view name = element.name();
  const auto require = [&](bool holds, const std::string& what) {
    if (!holds) source.refuse(element, fmt::format("a submitter's <{}> must be {}", name, what));
  };
  const auto is_macro = [&] { return element.text().empty() && element.children().size() == 1; };
  if (name == "open_name") {
    require(
        is_harmless_open_name(element.text()),
        R"(a path in the task's folder, of letters, digits, blanks and "_.+-", and none of the client's own files)");
  } else if (name == "name" || name == "file_name") {
    require(is_macro(), "<OUTFILE_0/> or the like, and nothing else");
  } else if (parent == "file_info" && name.ends_with("url")) {
    require(is_macro() && element.children()[0].children().empty(), "<UPLOAD_URL/>");
  } else if (name == "upload_url" || name.starts_with("outfile_")) {
    require(element.text().empty(), "empty");
  } else if (name == "max_nbytes") {
    const double bytes = source.amount(element);
    require(bytes >= 1 && bytes <= largest_submitted_output,
            fmt::format("from 1 to {:g}", largest_submitted_output));
  } else if (name.ends_with("_results")) {
    require(source.amount(element) <= most_submitted_results,
            fmt::format("at most {}", most_submitted_results));
  }
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than xml::deepest_nesting.
void vet_children(AdminXml& source, const Grammar& grammar, const xml::Element& parent,
                  std::string_view name) {
  const auto rule = grammar.find(name);
  std::set<std::string_view> seen;
  for (const xml::Element& child : parent.children()) {
    const std::string_view whole = child.name();
    const std::string_view sort = whole.starts_with("outfile_")
                                      ? whole.substr(0, whole.find_last_not_of("0123456789") + 1)
                                      : whole;
    if (rule == grammar.end() || std::ranges::count(rule->second, sort) == 0) {
      source.refuse(child,
                    fmt::format("only the admin's templates may have <{}> in <{}>; leave it out",
                                head(whole, 60), name));
    }
    // We would read the first, and a client the last.
    if (!seen.insert(whole).second && whole != "file_info" && whole != "file_ref")
      source.refuse(child, fmt::format("<{}> has <{}> twice", name, whole));
    vet_value(source, child, name);
    vet_children(source, grammar, child, sort);
  }
}

// Returns what `read` makes of the elements that have passed, written anew. So no reader can find
// more in the text than has been looked at.
auto vetted(const char* title, std::string_view text, const Grammar& grammar, const char* root,
            const auto& read) {
  if (text.size() > longest_submitted_template) {
    throw SubmitError(SubmitError::Kind::too_large,
                      fmt::format("{} is longer than {} bytes", title, longest_submitted_template));
  }
  bool has_passed = false;
  try {
    AdminXml source(title, std::string(text));
    const xml::Element inside = source.inside(root);
    if (!inside.name().empty() && source.inside("").children().size() > 1)
      source.refuse(inside, fmt::format("nothing may stand beside <{}>", root));
    vet_children(source, grammar, inside, root);
    has_passed = true;
    std::string elements;
    for (const xml::Element& element : inside.children()) elements += rewritten(element);
    return read(elements);
  } catch (const config::Unusable& error) {
    // The lines of what was written anew are not the submitter's.
    const config::Fault& fault = error.fault();
    throw SubmitError(
        SubmitError::Kind::invalid,
        fmt::format("{}{}: {}", title, has_passed ? "" : fmt::format(", line {}", fault.line),
                    fault.message));
  }
}

}  // namespace

bool is_harmless_open_name(const std::string& name) {
  const auto fits = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) || c == '_' || c == '-' || c == '.' || c == '+' ||
           c == ' ';
  };
  const auto is_part = [&](std::string_view part) {
    return trim(part) == part && !part.ends_with('.') && std::ranges::all_of(part, fits);
  };
  const std::vector<std::string_view> parts = split(name, "/");
  return !parts.empty() && name.size() <= 200 && fmt::to_string(fmt::join(parts, "/")) == name &&
         std::ranges::all_of(parts, is_part) && !wrapping::is_reserved(lower(parts.front()));
}

InputTemplate vet_input_template(std::string_view text) {
  InputTemplate form = vetted(
      input_title, text, input_grammar(), "input_template",
      [](const std::string& elements) { return read_input_template(input_title, elements); });
  for (InputTemplate::File& file : form.files) file.is_submitters = true;
  return form;
}

OutputTemplate vet_output_template(std::string_view text) {
  return vetted(
      output_title, text, output_grammar(), "output_template",
      [](const std::string& elements) { return OutputTemplate(fs::path(output_title), elements); });
}

}  // namespace allot::project
