#include "project/admin_xml.h"

#include <algorithm>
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
