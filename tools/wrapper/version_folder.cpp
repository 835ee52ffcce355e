#include "wrapper/version_folder.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

#include "wrapper/slot.h"
#include "wrapping/code_names.h"

namespace allot::wrapper {
namespace {

bool is_code(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF" || start.starts_with("#!") ||
         wrapping::is_code_name(file.filename().native());
}

// The link is relative, so that the client's folder may be moved. Not every file system has links.
void link_or_copy(const fs::path& file, const fs::path& name) {
  std::error_code no_link;
  fs::create_symlink(file.lexically_relative(name.parent_path()), name, no_link);
  if (no_link) fs::copy_file(file, name);
}

// An empty entry means the working directory too.
void rebase(const char* variable, std::string_view separators) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return;
  const std::string_view entries = value;
  std::string rebased;
  for (std::size_t start = 0; start <= entries.size();) {
    const std::size_t end = std::min(entries.find_first_of(separators, start), entries.size());
    const fs::path entry = entries.substr(start, end - start);
    if (start > 0) rebased += ':';
    rebased +=
        entry.is_absolute() ? entry : (fs::absolute(version_folder) / entry).lexically_normal();
    start = end + 1;
  }
  setenv(variable, rebased.c_str(), 1);
}

}  // namespace

void set_version_apart() {
  fs::create_directory(version_folder);
  for (const std::string& path : wrapping::tree_of(job_folder)) {
    const fs::path in_job = fs::path(job_folder) / path;
    const fs::path apart = fs::path(version_folder) / path;
    if (fs::is_directory(in_job)) {
      fs::create_directories(apart);
    } else if (is_code(in_job)) {
      fs::rename(in_job, apart);
      link_or_copy(apart, in_job);
    } else {
      link_or_copy(in_job, apart);
    }
  }
}

void point_search_paths_at_version() {
  // Without these, Java and R look in the working directory.
  setenv("CLASSPATH", ".", 0);
  setenv("R_PROFILE_USER", ".Rprofile", 0);
  setenv("R_ENVIRON_USER", ".Renviron", 0);
  for (const char* variable :
       {"CLASSPATH", "R_PROFILE_USER", "R_ENVIRON_USER", "HOME", "PATH", "PYTHONPATH", "PERL5LIB",
        "PERLLIB", "RUBYLIB", "NODE_PATH", "R_LIBS"})
    rebase(variable, ":");
  rebase("LD_LIBRARY_PATH", ":;");
}

}  // namespace allot::wrapper
