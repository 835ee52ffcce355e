#include "project/public_texts.h"

#include <algorithm>
#include <system_error>

#include "base/text.h"

namespace allot::project {

PublicText read_public_text(const config::Project& project, std::string_view file) {
  std::string text;
  try {
    if (!fs::exists(project.directory / file)) return {};
    text = read_file(project.directory / file);
  } catch (const std::system_error& error) {
    return {.fault = error.what()};
  }
  if (text != valid_utf8(text) || text.find('\0') != std::string::npos)
    return {.fault = "this is not text in UTF-8; save it in that encoding"};
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  text = replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  return {std::string(trim(text))};
}

}  // namespace allot::project
