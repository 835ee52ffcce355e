#include "project/results/templates.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml_writer.h"
#include "project/admin_xml.h"
#include "project/files/storage.h"
#include "project/init.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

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

}  // namespace

OutputTemplate::OutputTemplate(const fs::path& file) : OutputTemplate(file, read_file(file)) {}

OutputTemplate::OutputTemplate(const fs::path& file, std::string_view text) {
  AdminXml source(file, with_marks(text));
  const xml::Element root = source.inside("output_template");
  for (const xml::Element& child : root.children()) {
    if (child.name() != "file_info" && child.name() != "result")
      source.refuse(child, fmt::format("expected <file_info> or <result>, not <{}>", child.name()));
  }
  const xml::Element result = source.main_element(root, "result");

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
                      source.children_but(info, {"name", "max_nbytes", "xml_signature"})});
  }
  for (const xml::Element& reference : result.children("file_ref")) {
    if (unreferenced.erase(source.required_text(reference, "file_name")) == 0) {
      source.refuse(reference["file_name"],
                    "<file_name> must be the <name> of a <file_info>, once");
    }
    if (reference["open_name"]) {
      names_.push_back(source.logical_name(reference, "open_name"));
      limits_.push_back(
          std::ranges::find(files_, xml::escape(reference["file_name"].text()), &File::name)
              ->limit);
      if (reference["optional"].flag()) optional_names_.push_back(names_.back());
    }
    result_ += xml::parent("file_ref", source.children_but(reference, {}));
  }
  result_ += source.children_but(result, {"file_ref"});
}

OutputTemplate::OutputTemplate(const std::vector<std::string>& names, Bytes limit, Taken taken)
    : taken_(taken), names_(names), limits_(names.size(), limit) {
  for (const std::string& name : names) {
    if (taken == Taken::by_wrapper) {
      add_output(wrapping::output_slot(files_.size()), limit,
                 xml::element(packed_name_element, wrapping::percent_encoded(name)));
      continue;
    }
    // A client uploads a folder as an empty file. Only a folder answers to "name/", so the client
    // moves it away under that name, and then finds the real output missing.
    if (taken == Taken::files_only && name != wrapping::standard_output)
      add_output(name + '/', limit, "<optional/>\n");
    add_output(name, limit, "");
  }
}

void OutputTemplate::keep_stdout_beside() {
  if (std::ranges::count(names_, wrapping::standard_output) > 0) return;
  keeps_stdout_ = true;
  add_output(wrapping::output_slot(files_.size()), limits_.front(),
             xml::element(packed_name_element, wrapping::standard_output) +
                 "<optional/>\n<no_validate/>\n");
}

void OutputTemplate::set_limits(Bytes limit) {
  for (File& file : files_) file.limit = limit;
  std::ranges::fill(limits_, limit);
}

// Without an output that must be there, a failure could pass for a success.
void OutputTemplate::instruct(wrapping::Instructions& instructions) const {
  (taken_ == Taken::by_wrapper ? instructions.outputs : instructions.template_outputs) = names_;
  for (const Bytes limit : limits_)
    instructions.limits.push_back(static_cast<std::uintmax_t>(std::min(limit.value, 1e18)));
  instructions.optional_outputs = optional_names_;
  instructions.keeps_stdout = keeps_stdout_;
  instructions.reports_failure = names_.size() > optional_names_.size();
}

void OutputTemplate::add_output(const std::string& open_name, Bytes limit, std::string_view more) {
  const std::string name = fmt::format("{}{}@", stem_mark, files_.size());
  files_.push_back(
      {name, limit,
       fmt::format("<generated_locally/>\n<upload_when_present/>\n<url>{}</url>\n", url_mark)});
  result_ += xml::parent("file_ref", xml::element("file_name", name) +
                                         xml::element("open_name", open_name) + "<copy_file/>\n" +
                                         std::string(more));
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
    const std::string signature =
        key != nullptr
            ? xml::parent("xml_signature", key->sign(upload_certificate(name, file.limit)))
            : "";
    // In a stored template, the name holds an element.
    text += xml::parent("file_info",
                        fmt::format("<name>{}</name>\n<max_nbytes>{:.0f}</max_nbytes>\n{}{}", name,
                                    file.limit.value, fill(file.rest), signature));
  }
  return text + xml::parent("result", fill(result_));
}

std::string OutputTemplate::stored_name() const {
  if (result_.empty()) return "templates/no_outputs";
  return fmt::format("{}{:.16}", stored_template_prefix,
                     md5_hex(render("", "<UPLOAD_URL/>", nullptr)));
}

void OutputTemplate::store(const config::Project& project) const {
  if (const fs::path path = project.directory / stored_name(); !fs::exists(path))
    write_file(path, render("", "<UPLOAD_URL/>", nullptr));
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

std::string ResultWriter::write(const OutputTemplate& outputs, const std::string& result_name) {
  const config::Options& options = project_.options;
  if (outputs.has_files() && !options.unsigned_outputs && !key_)
    key_.emplace(project_.key_file("upload_private"));
  const std::string url =
      options.upload_url.empty() ? under(options.master_url, upload_route) : options.upload_url;
  return outputs.expand(result_name, url, key_ ? &*key_ : nullptr);
}

std::string output_document(const config::Project& project, const std::string& template_file,
                            const std::string& result_name) {
  return ResultWriter(project).write(OutputTemplate(project.directory / template_file),
                                     result_name);
}

std::string upload_certificate(std::string_view name, Bytes limit) {
  return fmt::format("<name>{}</name><max_nbytes>{:.0f}</max_nbytes>", name, limit.value);
}

}  // namespace allot::project
