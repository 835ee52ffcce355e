#include "wrapping/code_names.h"

#include <algorithm>
#include <array>
#include <string>

namespace allot::wrapping {
namespace {

constexpr auto code_endings = std::to_array<std::string_view>(
    {".so",  ".dylib", ".dll", ".py",       ".pyc",       ".pyo",    ".pyw",
     ".pyd", "._pth",  ".egg", ".egg-info", ".dist-info", ".pm",     ".pmc",
     ".pl",  ".rb",    ".js",  ".mjs",      ".cjs",       ".node",   ".class",
     ".jar", ".lua",   ".m",   ".oct",      ".mex",       ".mexa64", ".mexw64"});

constexpr auto whole_code_names = std::to_array<std::string_view>(
    {"pyvenv.cfg", "site-packages", "dist-packages", "__pycache__", "node_modules", "package.json",
     ".rprofile", ".renviron", ".rdata", ".octaverc", "pkg_add", "gemfile", ".hotspotrc"});

// As in libgmp.so.10.4.
bool is_numbered_library(std::string_view name) {
  const std::size_t at = name.find(".so.");
  return at != std::string_view::npos && name.find_first_of("0123456789", at) == at + 4;
}

}  // namespace

bool is_code_name(std::string_view name) {
  std::string small(name);
  for (char& c : small) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return std::ranges::count(whole_code_names, small) > 0 || is_numbered_library(small) ||
         std::ranges::any_of(code_endings, [&](auto ending) { return small.ends_with(ending); });
}

}  // namespace allot::wrapping
