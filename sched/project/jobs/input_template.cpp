#include "project/jobs/input_template.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/spelling.h"
#include "base/xml_writer.h"
#include "project/admin_xml.h"
#include "project/files/storage.h"

namespace allot::project {
namespace {

using ElementNames = std::vector<std::string_view>;

class InputTemplateReader {
 public:
  InputTemplateReader(const fs::path& file, std::string text)
      : source_(file, std::move(text)), read_{.name = file.string()} {}

  InputTemplate read() && {
    const xml::Element root = source_.inside("input_template");
    const xml::Element job = source_.main_element(root, "workunit");
    warn_of_others(root, {"file_info", "workunit", "job_params"});
    const std::vector<xml::Element> references = job.children("file_ref");
    for (const xml::Element& info : root.children("file_info"))
      read_.files.push_back(read_one_file(info, references[read_.files.size()]));

    ElementNames known{"file_ref",        "command_line", "batch",       "buda_app_name",
                       "job_keyword_ids", "sub_appname",  "plan_class",  "avg_ncpus",
                       "flops",           "coproc",       "version_num", "cmdline"};
    for (const FigureName& figure : figure_names()) known.push_back(figure.element);
    warn_of_others(job, known);
    for (const xml::Element& element : job.children()) read_job_element(element);
    return std::move(read_);
  }

 private:
  // The stock tools pass such an element on, or over, without a word.
  void warn_of_others(const xml::Element& parent, const ElementNames& known) {
    for (const xml::Element& child : parent.children()) {
      if (std::ranges::count(known, child.name()) > 0) continue;
      read_.warnings.push_back(fmt::format("{}:{}: <{}> has no effect here{}", read_.name,
                                           child.line(), child.name(),
                                           suggestion(child.name(), known)));
    }
  }

  void read_job_element(const xml::Element& element) {
    const auto figure = std::ranges::find(figure_names(), element.name(), &FigureName::element);
    if (figure != figure_names().end()) {
      read_.figures.*figure->member =
          figure->may_be_negative ? source_.number(element) : source_.amount(element);
    } else if (element.name() == "command_line") {
      read_.command_line = element.text();
    } else if (element.name() == "batch") {
      read_.batch = static_cast<int>(std::min(source_.amount(element), 2e9));
    } else if (element.name() != "file_ref") {
      read_.other_elements += rewritten(element);
    }
  }

  InputTemplate::File read_one_file(const xml::Element& info, const xml::Element& reference) {
    warn_of_others(info, {"number", "physical_name", "url", "md5_cksum", "nbytes", "gzip",
                          "gzipped_nbytes", "sticky", "sticky_lifetime", "no_delete", "executable",
                          "report_on_rpc", "file_signature"});
    warn_of_others(reference, {"file_number", "file_name", "open_name", "copy_file", "optional"});
    InputTemplate::File file{
        .fixed_name = info["physical_name"].text(),
        .gzip = source_.flag(info["gzip"]),
        .flags = source_.children_but(info, {"number", "physical_name", "url", "md5_cksum",
                                             "nbytes", "gzip", "gzipped_nbytes"}),
        .reference = source_.children_but(reference, {"file_number", "file_name", "open_name"})};
    if (reference["open_name"] || !source_.flag(reference["copy_file"]))
      file.open_name = source_.logical_name(reference, "open_name");
    if (info["physical_name"] && !is_safe_file_name(file.fixed_name))
      source_.refuse(info["physical_name"],
                     "<physical_name> must be a file's name, without a folder");
    const bool has_size = info["nbytes"] && source_.amount(info["nbytes"]) > 0;
    if (info["url"] || (has_size && file.fixed_name.empty())) read_remote_place(info, file);
    return file;
  }

  void read_remote_place(const xml::Element& info, InputTemplate::File& file) {
    if (!info["nbytes"] && file.fixed_name.empty()) {
      read_.warnings.push_back(fmt::format("{}:{}: <url> has no effect without <nbytes>",
                                           read_.name, info["url"].line()));
      return;
    }
    const auto size = [&](const char* name) {
      (void)source_.required_text(info, name);
      return xml::element(name, fmt::format("{:.0f}", source_.amount(info[name])));
    };
    (void)source_.required_text(info, "url");
    for (const xml::Element& url : info.children("url")) file.folders.push_back(url.text());
    file.checksums = xml::element("md5_cksum", source_.required_text(info, "md5_cksum")) +
                     size("nbytes") + (file.gzip ? size("gzipped_nbytes") : "");
  }

  AdminXml source_;
  InputTemplate read_;
};

}  // namespace

std::vector<const InputTemplate::File*> InputTemplate::places() const {
  std::vector<const File*> open;
  for (const File& file : files) {
    if (file.fixed_name.empty()) open.push_back(&file);
  }
  return open;
}

InputTemplate read_input_template(const fs::path& file) {
  return read_input_template(file, read_file(file));
}

InputTemplate read_input_template(const fs::path& name, std::string text) {
  return InputTemplateReader(name, std::move(text)).read();
}

}  // namespace allot::project
