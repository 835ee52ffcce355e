#include "project/admin_xml.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::project {

AdminXml::AdminXml(const fs::path& file, std::string text)
    : name_(file.string()),
      text_(std::move(text)),
      document_(text_, {.fold_case = true}),
      source_(name_, faults_) {
  if (document_.error() || contains(text_, std::string_view("\0", 1))) {
    throw config::Unusable(source_.describe(document_.error().value_or(xml::SyntaxError{}), text_));
  }
}

xml::Element AdminXml::inside(const char* optional_root) const {
  const xml::Element root = document_.top()[optional_root];
  return root ? root : document_.top();
}

bool AdminXml::flag(const xml::Element& element) {
  if (!element) return false;
  if (const auto value = source_.boolean(element)) return *value;
  throw config::Unusable(faults_.back());
}

double AdminXml::amount(const xml::Element& element) {
  if (const auto value = source_.amount(element)) return *value;
  throw config::Unusable(faults_.back());
}

double AdminXml::number(const xml::Element& element) {
  if (const auto value = source_.real(element)) return *value;
  throw config::Unusable(faults_.back());
}

std::string AdminXml::required_text(const xml::Element& parent, const char* name) const {
  std::string text = parent[name].text();
  if (text.empty()) refuse(parent, fmt::format("<{}> needs <{}>", parent.name(), name));
  return text;
}

std::string AdminXml::logical_name(const xml::Element& parent, const char* name) const {
  std::string text = required_text(parent, name);
  if (!stays_inside(text)) refuse(parent[name], text + " would lie outside the task's folder");
  return text;
}

xml::Element AdminXml::main_element(const xml::Element& root, const char* name) const {
  const std::vector<xml::Element> found = root.children(name);
  if (found.size() != 1)
    refuse(found.empty() ? root : found[1], fmt::format("the template needs one <{}>", name));
  const std::size_t files = root.children("file_info").size();
  if (const std::size_t references = found[0].children("file_ref").size(); references != files)
    refuse(found[0], fmt::format("there are {} <file_info> and {} <file_ref>", files, references));
  return found[0];
}

std::string AdminXml::children_but(const xml::Element& parent,
                                   std::initializer_list<std::string_view> left_out) {
  static constexpr auto flag_names = std::to_array<std::string_view>(
      {"copy_file", "executable", "generated_locally", "gzip_when_done", "no_delete", "no_validate",
       "optional", "report_immediately", "sticky", "upload_when_present"});
  std::string text;
  for (const xml::Element& child : parent.children()) {
    if (std::ranges::count(left_out, child.name()) > 0) continue;
    if (std::ranges::count(flag_names, child.name()) == 0) {
      text += rewritten(child);
    } else if (flag(child)) {
      text += fmt::format("<{}/>\n", child.name());
    }
  }
  return text;
}

void AdminXml::refuse(const xml::Element& element, const std::string& message) const {
  throw config::Unusable({name_, element.name().empty() ? 1 : element.line(), message});
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than xml::deepest_nesting.
std::string rewritten(const xml::Element& element) {
  std::string content;
  for (const xml::Element& child : element.children()) content += rewritten(child);
  content = content.empty() ? xml::escape(element.text()) : '\n' + content;
  return content.empty() ? fmt::format("<{}/>\n", element.name())
                         : fmt::format("<{0}>{1}</{0}>\n", element.name(), content);
}

bool stays_inside(std::string_view path) {
  return !path.empty() && !path.starts_with('/') &&
         std::ranges::count(split(path, "/\\"), "..") == 0;
}

}  // namespace allot::project
