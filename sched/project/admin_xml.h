// An XML file that an admin wrote for the stock tools, in whatever layout and letter case.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "config/source_file.h"

namespace allot::project {

// Every fault throws config::Unusable, with the file and line.
class AdminXml {
 public:
  AdminXml(const fs::path& file, std::string text);

  // The element of that name if it is the outermost one, and otherwise the whole file.
  [[nodiscard]] xml::Element inside(const char* optional_root) const;

  [[nodiscard]] bool flag(const xml::Element& element);  // False if it is missing.
  [[nodiscard]] double amount(const xml::Element& element);
  [[nodiscard]] double number(const xml::Element& element);  // It may be negative.
  [[nodiscard]] std::string required_text(const xml::Element& parent, const char* name) const;

  // Where the client puts a file, under the task's folder.
  [[nodiscard]] std::string logical_name(const xml::Element& parent, const char* name) const;

  // A template's one element of that name. It has a <file_ref> for each <file_info> beside it.
  [[nodiscard]] xml::Element main_element(const xml::Element& root, const char* name) const;

  // The other children, rewritten, and with flags in the one form that every client reads.
  [[nodiscard]] std::string children_but(const xml::Element& parent,
                                         std::initializer_list<std::string_view> left_out);

  [[noreturn]] void refuse(const xml::Element& element, const std::string& message) const;

 private:
  std::string name_;
  std::string text_;
  xml::Document document_;
  config::Faults faults_;
  config::SourceFile source_;
};

// The element as the client's parser needs it: an element to a line, and no comments.
[[nodiscard]] std::string rewritten(const xml::Element& element);

// Whether a path stays under the folder that it starts from.
[[nodiscard]] bool stays_inside(std::string_view path);

}  // namespace allot::project
