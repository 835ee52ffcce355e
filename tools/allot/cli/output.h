#pragma once

#include <string_view>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/session.h"

namespace allot::cli {

using Json = nlohmann::ordered_json;

// A command's result, in whichever form was asked for.
inline void print(const Context& context, const Json& json, std::string_view text) {
  fmt::print("{}\n", context.json ? json.dump(2, ' ', false, Json::error_handler_t::replace)
                                  : std::string(text));
}

}  // namespace allot::cli
