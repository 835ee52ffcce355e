#pragma once

#include <string>

namespace allot::config {

// Every option of config.xml with its type, default and meaning, in Markdown.
[[nodiscard]] std::string option_reference();

}  // namespace allot::config
