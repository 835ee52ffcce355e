#include "base/html.h"

#include <stdexcept>

#include <kainjow/mustache.hpp>

#include "base/text.h"

namespace allot {
namespace {

namespace mustache = kainjow::mustache;

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own values.
mustache::data data_of(const nlohmann::json& value) {
  if (value.is_object()) {
    mustache::data object;
    for (const auto& [name, member] : value.items()) {
      object.set(name, data_of(member));
      if (member.is_array()) object.set("has_" + name, !member.empty());
    }
    return object;
  }
  if (value.is_array()) {
    mustache::data list{mustache::data::type::list};
    for (const nlohmann::json& item : value) list.push_back(data_of(item));
    return list;
  }
  if (value.is_number()) return value.dump();
  if (!value.is_string()) return value == true;
  const std::string text = valid_utf8(value.get<std::string>());
  return text.empty() ? mustache::data(false) : mustache::data(text);
}

}  // namespace

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the library's unique_ptr.
Html::Html(const Templates& templates, const std::string& name, const nlohmann::json& values,
           const Html* content) {
  mustache::data data = data_of(values);
  for (const auto& [other, text] : templates)
    data.set(other, mustache::partial([text] { return std::string(text); }));
  if (content != nullptr) data.set("content", content->text());
  mustache::mustache pattern{std::string(templates.at(name))};
  text_ = pattern.render(data);
  if (!pattern.is_valid()) throw std::logic_error(name + ": " + pattern.error_message());
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace allot
