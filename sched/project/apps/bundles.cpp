#include "project/apps/bundles.h"

#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/ranges.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "wrapping/archive.h"

namespace allot::project {
namespace {

bool comes_with_the_host(std::string_view library) {
  static constexpr auto starts = std::to_array<std::string_view>(
      {"ld-linux",    "libc.so",       "libm.so",    "libdl.so",     "libpthread.so",
       "librt.so",    "libresolv.so",  "libutil.so", "libanl.so",    "libmvec.so",
       "libnsl.so.1", "libcuda.so",    "libnvidia-", "libOpenCL.so", "libGL.so",
       "libGLX",      "libGLdispatch", "libEGL",     "libvulkan.so", "libdrm"});
  return std::ranges::any_of(starts, [&](auto start) { return library.starts_with(start); });
}

bool is_elf(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

void raise_to_glibc_of(const fs::path& file, std::vector<int>& release) {
  const std::string content = read_file(file);
  for (std::string_view rest = after(content, "GLIBC_"); !rest.empty();
       rest = after(rest, "GLIBC_"))
    release = std::max(release, dotted_numbers(rest.substr(0, 12)));
}

// Its lines are like "libgmp.so.10 => /lib/libgmp.so.10 (0x7f00)". For a static program there are
// none.
std::string ask_ldd(const fs::path& program, const std::string& search_path) {
  const ScratchFolder scratch;
  const fs::path listing = scratch.path() / "listing";
  Process({.arguments = {"ldd", program},
           .output = listing,
           .environment = {{"LC_ALL", "C"}, {"LD_LIBRARY_PATH", search_path}}})
      .wait();
  return read_file(listing);
}

}  // namespace

std::string own_name_of(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename();
}

std::vector<std::string> published_part_of(const fs::path& folder) {
  std::vector<std::string> paths = wrapping::tree_of(folder);
  std::erase_if(paths, [](const std::string& path) {
    return std::ranges::any_of(fs::path(path), [](const fs::path& part) {
      return part == ".git" || part == ".hg" || part == ".svn" || part == "__pycache__";
    });
  });
  return paths;
}

std::string bundle_of(const NamedFiles& files) {
  const ScratchFolder links;
  std::vector<std::string> paths;
  for (const auto& [name, source] : files) {
    fs::create_symlink(fs::canonical(source), links.path() / name);
    paths.push_back(name);
    if (!fs::is_directory(source)) continue;
    for (const std::string& path : published_part_of(source))
      paths.push_back(fs::path(name) / path);
  }
  std::string bundle;
  wrapping::pack(links.path(), paths, [&](std::string_view bytes) { bundle += bytes; });
  return bundle;
}

Libraries libraries_of(const std::vector<fs::path>& files) {
  std::vector<fs::path> programs;
  std::set<fs::path> in_folders;  // These are found from where they lie.
  const char* own_path = std::getenv("LD_LIBRARY_PATH");
  std::vector<std::string> search_path{own_path != nullptr ? own_path : ""};
  for (const fs::path& file : files) {
    if (fs::is_directory(file)) {
      for (const std::string& path : published_part_of(file))
        in_folders.insert(programs.emplace_back(fs::canonical(file / path)));
      continue;
    }
    programs.push_back(fs::absolute(file));
    if (contains(own_name_of(file), ".so")) search_path.push_back(programs.back().parent_path());
  }
  std::erase(search_path, "");
  std::erase_if(programs, std::not_fn(is_elf));

  Libraries libraries;
  for (const fs::path& program : programs) {
    raise_to_glibc_of(program, libraries.glibc);
    const std::string listing = ask_ldd(program, fmt::to_string(fmt::join(search_path, ":")));
    for (const std::string_view line : split(listing, "\n")) {
      const std::string name(trim(line.substr(0, line.find(" => "))));
      const std::string_view found = after(line, " => ");
      const fs::path place = found.substr(0, found.rfind(" (0x"));
      if (found.empty() || contains(name, "/") || comes_with_the_host(name)) continue;
      if (!fs::is_regular_file(place)) {
        libraries.missing.insert(name);
      } else if (!in_folders.contains(fs::canonical(place))) {
        libraries.files.emplace(name, place);
      }
    }
  }
  for (const auto& [name, place] : libraries.files) raise_to_glibc_of(place, libraries.glibc);
  return libraries;
}

}  // namespace allot::project
