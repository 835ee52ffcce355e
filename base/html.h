#pragma once

#include <map>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace allot {

// Mustache templates, by name.
using Templates = std::map<std::string, std::string_view, std::less<>>;

// A page or a piece of one. It can only be made from a template, where {{name}} escapes its value
// for use between tags or in a quoted attribute. So text from a host cannot become markup.
class Html {
 public:
  // Any of `templates` may include another, as {{> name}}. An empty string counts as false. For
  // each list `x` there is a flag `has_x`. `content`, if given, stands for {{{content}}}.
  Html(const Templates& templates, const std::string& name, const nlohmann::json& values,
       const Html* content = nullptr);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace allot
