#include "base/xml_fragment.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/xml.h"

namespace allot::xml {

std::string fault_in_fragment(std::string_view fragment) {
  static constexpr auto known = std::to_array<std::string_view>(
      {"file_info", "workunit", "result", "app_version", "trickle_down"});
  static constexpr auto free_text =
      std::to_array<std::string_view>({"command_line", "cmdline", "trickle_down"});
  constexpr auto none = std::string_view::npos;
  if (fragment.find('\0') != none) return "it holds a NUL byte";
  for (auto at = fragment.find('<'); at != none; at = fragment.find('<', at + 1)) {
    const std::string_view rest = fragment.substr(at);
    const bool is_comment = rest.starts_with("<!--");
    const std::size_t end = rest.find(is_comment ? "-->" : ">");
    if (end == none) return "it ends inside a tag or a comment";
    const std::string_view name = rest.substr(1, end - 1);
    if (name == "/scheduler_reply") return "it holds the end of a reply";
    if (is_comment) at += end;
    if (std::ranges::count(known, name) == 0) continue;

    const std::size_t close = rest.find(fmt::format("</{}>", name));
    if (close == none) return fmt::format("<{}> is never closed", name);
    const Document element(rest.substr(0, close + name.size() + 3), {.opaque = free_text});
    if (const auto& error = element.error()) return fmt::format("in <{}>: {}", name, error->what);
    at += close;
  }
  return "";
}

}  // namespace allot::xml
