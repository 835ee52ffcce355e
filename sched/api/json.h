// JSON as it travels. Pure.
//
// A string here may hold any bytes, as a file's name or content does. One that is not UTF-8 travels
// as {"base64": "..."}.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace allot::api {

using Json = nlohmann::ordered_json;

[[nodiscard]] std::string to_wire(Json json);

// Throws SubmitError. A request is held to the limits before it is parsed, since its tree could
// take far more memory and time than its text. A reply's objects may have any number of keys.
enum class Message : std::uint8_t { request, reply };
[[nodiscard]] Json from_wire(std::string_view text, Message message);

[[nodiscard]] inline Json unless_empty(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

// Empty for null.
[[nodiscard]] inline std::string text_or_empty(const Json& json) {
  return json.is_null() ? "" : json.get<std::string>();
}

}  // namespace allot::api
