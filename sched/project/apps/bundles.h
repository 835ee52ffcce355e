// What a version needs beside its plain files: folders, and the libraries of its programs.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"

namespace allot::project {

// By the name that each is to have. A folder stands for all that is in it.
using NamedFiles = std::map<std::string, fs::path>;

// Everything in a folder but what version control and Python's cache have left, as paths from it.
[[nodiscard]] std::vector<std::string> published_part_of(const fs::path& folder);

// One archive, for the wrapper to unpack.
[[nodiscard]] std::string bundle_of(const NamedFiles& files);

struct Libraries {
  NamedFiles files;
  std::set<std::string> missing;  // This computer lacks them too.
  std::vector<int> glibc;         // The least release that a host must have. Empty for any.
};

// Those that the programs among the files and folders are linked with. It leaves out the C library,
// which must suit the host's loader, and the drivers of GPUs, which must suit its cards.
[[nodiscard]] Libraries libraries_of(const std::vector<fs::path>& files);

// The last part of a path, also of one that ends in a slash or a dot.
[[nodiscard]] std::string own_name_of(const fs::path& path);

}  // namespace allot::project
