#include "project/templates.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/text.h"
#include "project/admin_xml.h"
#include "project/scaffold.h"
#include "project/storage.h"

namespace allot::project {
namespace {

constexpr auto figure_names = std::to_array<std::string_view>(
    {"rsc_fpops_est", "rsc_fpops_bound", "rsc_memory_bound", "rsc_disk_bound",
     "rsc_bandwidth_bound", "delay_bound", "min_quorum", "target_nresults", "max_error_results",
     "max_total_results", "max_success_results", "size_class", "priority", "credit"});

constexpr auto flag_names = std::to_array<std::string_view>(
    {"copy_file", "executable", "generated_locally", "gzip_when_done", "no_delete", "no_validate",
     "optional", "report_immediately", "sticky", "upload_when_present"});

// The stock macros are tags that stand inside a text, so they are read as these.
constexpr std::string_view stem_mark = "@OUTFILE@";
constexpr std::string_view url_mark = "@UPLOAD_URL@";

std::string with_marks(std::string_view text) {
  std::string marked;
  for (auto at = text.find('<'); at != std::string_view::npos; at = text.find('<')) {
    marked += text.substr(0, at);
    text.remove_prefix(at);
    const std::size_t end = text.substr(0, 32).find("/>");
    const std::string tag =
        end == std::string_view::npos ? "" : lower(trim(text.substr(1, end - 1)));
    const bool is_stem = tag.starts_with("outfile_") && to_number(tag.substr(8));
    if (is_stem || tag == "upload_url") {
      marked += is_stem ? fmt::format("{}{}@", stem_mark, tag.substr(8)) : std::string(url_mark);
      text.remove_prefix(end + 2);
    } else {
      marked += '<';
      text.remove_prefix(1);
    }
  }
  return marked += text;
}

// "@OUTFILE@3@" becomes `before`, 3 and `behind`.
std::string with_stems(std::string_view text, std::string_view before, std::string_view behind) {
  std::string out;
  for (auto at = text.find(stem_mark); at != std::string_view::npos; at = text.find(stem_mark)) {
    out += text.substr(0, at);
    text.remove_prefix(at + stem_mark.size());
    const std::size_t end = std::min(text.find('@'), text.size() - 1);
    ((out += before) += text.substr(0, end)) += behind;
    text.remove_prefix(end + 1);
  }
  return out += text;
}

std::string children_but(AdminXml& file, const xml::Element& parent,
                         std::initializer_list<std::string_view> left_out) {
  std::string text;
  for (const xml::Element& child : parent.children()) {
    if (std::ranges::count(left_out, child.name()) > 0) continue;
    if (std::ranges::count(flag_names, child.name()) == 0) {
      text += rewritten(child);
    } else if (file.flag(child)) {
      text += fmt::format("<{}/>\n", child.name());
    }
  }
  return text;
}

// The one element beside the <file_info> elements. It has a <file_ref> for each of them.
xml::Element main_element(const AdminXml& file, const xml::Element& root, const char* name) {
  for (const xml::Element& child : root.children()) {
    if (child.name() != "file_info" && child.name() != name) {
      file.refuse(child, fmt::format("expected <file_info> or <{}>, not <{}>", name, child.name()));
    }
  }
  const std::vector<xml::Element> found = root.children(name);
  if (found.size() != 1) {
    file.refuse(found.empty() ? root : found[1], fmt::format("the template needs one <{}>", name));
  }
  const std::size_t files = root.children("file_info").size();
  if (const std::size_t references = found[0].children("file_ref").size(); references != files) {
    file.refuse(found[0],
                fmt::format("there are {} <file_info> and {} <file_ref>", files, references));
  }
  return found[0];
}

InputTemplate::File read_input_file(AdminXml& file, const xml::Element& info,
                                    const xml::Element& reference) {
  (void)file.logical_name(reference, "open_name");
  InputTemplate::File input{
      .fixed_name = info["physical_name"].text(),
      .flags = children_but(file, info,
                            {"number", "physical_name", "url", "md5_cksum", "nbytes", "gzip"}),
      .reference = children_but(file, reference, {"file_number", "file_name"})};
  if (info["physical_name"] && !is_safe_file_name(input.fixed_name)) {
    file.refuse(info["physical_name"], "<physical_name> must be a file's name, without a folder");
  }
  for (const xml::Element& url : info.children("url")) input.folders.push_back(url.text());
  if (!input.folders.empty()) {
    (void)file.required_text(info, "physical_name");
    (void)file.required_text(info, "nbytes");
    input.checksums = fmt::format("<md5_cksum>{}</md5_cksum>\n<nbytes>{:.0f}</nbytes>\n",
                                  xml::escape(file.required_text(info, "md5_cksum")),
                                  file.amount(info["nbytes"]));
  }
  return input;
}

}  // namespace

InputTemplate read_input_template(const fs::path& file) {
  AdminXml source(file, read_file(file));
  const xml::Element root = source.inside("input_template");
  const xml::Element job = main_element(source, root, "workunit");
  const std::vector<xml::Element> references = job.children("file_ref");

  InputTemplate read;
  for (const xml::Element& info : root.children("file_info")) {
    read.files.push_back(read_input_file(source, info, references[read.files.size()]));
  }
  for (const xml::Element& element : job.children()) {
    const std::string name(element.name());
    if (std::ranges::count(figure_names, name) > 0) {
      read.figures[name] = source.amount(element);
    } else if (name == "command_line") {
      read.command_line = element.text();
    } else if (name != "file_ref" && name != "batch") {
      read.other_elements += rewritten(element);
    }
  }
  return read;
}

OutputTemplate::OutputTemplate(const fs::path& file) {
  AdminXml source(file, with_marks(read_file(file)));
  const xml::Element root = source.inside("output_template");
  const xml::Element result = main_element(source, root, "result");

  std::set<std::string> unreferenced;
  for (const xml::Element& info : root.children("file_info")) {
    const std::string name = source.required_text(info, "name");
    if (!contains(name, stem_mark) || !is_safe_file_name(name) ||
        !unreferenced.insert(name).second) {
      source.refuse(info["name"], "each output needs a <name> of its own, such as <OUTFILE_0/>");
    }
    (void)source.required_text(info, "max_nbytes");
    if (!info["upload_url"]) (void)source.required_text(info, "url");
    files_.push_back({xml::escape(name), Bytes{source.amount(info["max_nbytes"])},
                      children_but(source, info, {"name", "max_nbytes", "xml_signature"})});
  }
  for (const xml::Element& reference : result.children("file_ref")) {
    if (unreferenced.erase(source.required_text(reference, "file_name")) == 0) {
      source.refuse(reference["file_name"],
                    "<file_name> must be the <name> of a <file_info>, once");
    }
    (void)source.logical_name(reference, "open_name");
    result_ += fmt::format("<file_ref>\n{}</file_ref>\n", children_but(source, reference, {}));
  }
  result_ += children_but(source, result, {"file_ref"});
}

OutputTemplate::OutputTemplate(const std::vector<std::string>& names, Bytes limit) {
  for (const std::string& logical : names) {
    if (!stays_inside(logical) || std::ranges::count(names, logical) > 1) {
      throw std::invalid_argument(fmt::format(
          R"(the output "{}" is named twice, or lies outside the task's folder)", logical));
    }
    const std::string name = fmt::format("{}{}@", stem_mark, files_.size());
    files_.push_back(
        {name, limit,
         fmt::format("<generated_locally/>\n<upload_when_present/>\n<url>{}</url>\n", url_mark)});
    result_ += fmt::format(
        "<file_ref>\n<file_name>{}</file_name>\n<open_name>{}</open_name>\n<copy_file/>\n</"
        "file_ref>\n",
        name, xml::escape(logical));
  }
}

std::string OutputTemplate::render(const std::string& stem, const std::string& url,
                                   const PrivateKey* key) const {
  const auto fill = [&](std::string_view text) {
    return replace_all(
        stem.empty() ? with_stems(text, "<OUTFILE_", "/>") : with_stems(text, stem, ""), url_mark,
        url);
  };
  std::string text;
  for (const File& file : files_) {
    const std::string name = fill(file.name);
    text += fmt::format("<file_info>\n<name>{}</name>\n<max_nbytes>{:.0f}</max_nbytes>\n{}", name,
                        file.limit.value, fill(file.rest));
    if (key != nullptr) {
      text += fmt::format("<xml_signature>\n{}</xml_signature>\n",
                          key->sign(upload_permit(name, file.limit)));
    }
    text += "</file_info>\n";
  }
  return text + fmt::format("<result>\n{}</result>\n", fill(result_));
}

std::string OutputTemplate::store(const config::Project& project) const {
  const std::string text = render("", "<UPLOAD_URL/>", nullptr);
  const std::string path = result_.empty() ? "templates/no_outputs"
                                           : fmt::format("templates/outputs_{:.16}", md5_hex(text));
  if (!fs::exists(project.directory / path)) write_file(project.directory / path, text);
  return path;
}

// The random part keeps one volunteer from guessing the names of another's files.
std::string OutputTemplate::expand(const std::string& result_name, const std::string& upload_url,
                                   const PrivateKey* key) const {
  const unsigned long secret =
      has_files() ? std::stoul(random_token().substr(0, 12), nullptr, 16) : 0;
  std::string text =
      render(fmt::format("{}_r{}_", result_name, secret), xml::escape(upload_url), key);
  if (text.size() > 65535)
    throw std::runtime_error("the description of the outputs exceeds 64 KiB");
  return text;
}

std::string CopyWriter::write(const OutputTemplate& outputs, const std::string& result_name) {
  const config::Options& options = project_.options;
  if (outputs.has_files() && !options.unsigned_outputs && !key_)
    key_.emplace(project_.key_file("upload_private"));
  const std::string url =
      options.upload_url.empty() ? under(options.master_url, upload_route) : options.upload_url;
  return outputs.expand(result_name, url, key_ ? &*key_ : nullptr);
}

std::string output_document(const config::Project& project, const std::string& template_file,
                            const std::string& result_name) {
  return CopyWriter(project).write(OutputTemplate(project.directory / template_file), result_name);
}

std::string upload_permit(std::string_view name, Bytes limit) {
  return fmt::format("<name>{}</name><max_nbytes>{:.0f}</max_nbytes>", name, limit.value);
}

}  // namespace allot::project
