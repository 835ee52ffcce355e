#include "api/json.h"

#include <vector>

#include <fmt/format.h>

#include "api/limits.h"
#include "base/digest.h"
#include "base/text.h"
#include "project/jobs/submit_error.h"

namespace allot::api {
namespace {

using project::SubmitError;

constexpr const char* bytes_key = "base64";

// NOLINTNEXTLINE(misc-no-recursion): our own replies are a few levels deep.
void wrap_bytes(Json& json) {
  if (json.is_structured()) {
    for (Json& part : json) wrap_bytes(part);
  } else if (const auto* text = json.get_ptr<const std::string*>();
             text != nullptr && !is_ascii(*text) && valid_utf8(*text) != *text) {
    json = Json{{bytes_key, to_base64(*text)}};
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the depth has been checked.
void unwrap_bytes(Json& json) {
  if (json.is_object() && json.size() == 1 && json.contains(bytes_key)) {
    const auto* digits = json.front().get_ptr<const std::string*>();
    std::string bytes = digits != nullptr ? from_base64(*digits) : "";
    if (digits == nullptr || to_base64(bytes) != *digits)
      throw SubmitError(SubmitError::Kind::invalid, "the value of \"base64\" is not Base64");
    json = std::move(bytes);
  } else if (json.is_structured()) {
    for (auto part = json.begin(); part != json.end(); ++part) {
      // The keys of a row are a table's columns, which can be called anything.
      if (json.is_array() || part.key() != "row") unwrap_bytes(*part);
    }
  }
}

void check_shape(std::string_view text, Message message) {
  const auto require = [](bool fits, std::size_t limit, std::string_view what) {
    if (fits) return;
    throw SubmitError(SubmitError::Kind::too_large,
                      fmt::format("the JSON has more than {} {}", limit, what));
  };
  std::vector<std::size_t> keys{0};  // For each level that is open.
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      if (c == '\\') ++i;
      continue;
    }
    if (c == '[' || c == '{') keys.push_back(0);
    if ((c == ']' || c == '}') && keys.size() > 1) keys.pop_back();
    if (c == '[' || c == '{' || c == ',') ++values;
    if (c == ':') ++keys.back();
    require(keys.size() <= most_json_depth + 1, most_json_depth, "levels");
    if (message == Message::reply) continue;
    require(values <= most_json_values, most_json_values, "values");
    require(keys.back() <= most_json_keys, most_json_keys, "keys in an object");
  }
}

}  // namespace

std::string to_wire(Json json) {
  wrap_bytes(json);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json from_wire(std::string_view text, Message message) {
  check_shape(text, message);
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    throw SubmitError(SubmitError::Kind::invalid,
                      fmt::format("that is not JSON: {}", head(after(error.what(), "] "), 200)));
  }
  unwrap_bytes(json);
  return json;
}

}  // namespace allot::api
