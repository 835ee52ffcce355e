// Moving files to and from a server. Small ones travel in bundles, and large ones are resumed.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "remote/link.h"

namespace allot::remote {

struct LocalFile {
  fs::path path;
  std::uintmax_t size = 0;
};

struct Sent {
  std::size_t files = 0;
  std::uintmax_t bytes = 0;
};

// Sends those that the server lacks, or the rest of each. They are listed by their SHA-256. `room`
// is what is left of the quota.
Sent send_files(Link& link, const std::map<std::string, LocalFile>& files, double room);

// One file of a job's answer, and where it is to go.
struct Download {
  std::string job;
  std::string path;
  std::uintmax_t size = 0;
  std::int64_t modified = 0;
  bool executable = false;
  fs::path target;
};

// A copy gets its original's time, and one that has that and its size is not fetched again. Parts
// of large files wait in a hidden folder in `folder`.
void fetch_files(Link& link, const std::string& batch, std::span<const Download> files,
                 const fs::path& folder);

}  // namespace allot::remote
