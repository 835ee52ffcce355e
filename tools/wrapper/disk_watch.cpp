#include "wrapper/disk_watch.h"

#include <cmath>
#include <fstream>

#include "wrapper/slot.h"

namespace allot::wrapper {

DiskWatch::DiskWatch() {
  constexpr std::string_view opening = "<rsc_disk_bound>";
  std::ifstream file("init_data.xml");
  for (std::string line; std::getline(file >> std::ws, line);) {
    if (line.starts_with(opening)) bound_ = std::strtod(line.c_str() + opening.size(), nullptr);
  }
}

bool DiskWatch::is_exceeded() {
  const auto start = std::chrono::steady_clock::now();
  if (bound_ <= 0 || start < next_look_) return false;
  double bytes = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator at(".", gone), end; at != end; at.increment(gone)) {
    const std::uintmax_t size = at->is_symlink(gone) ? 0 : at->file_size(gone);
    if (!gone) bytes += static_cast<double>(size);
  }
  const auto now = std::chrono::steady_clock::now();
  next_look_ = now + 100 * (now - start);
  return bytes > bound_;
}

wrapping::Failure DiskWatch::give_up() const {
  for (const char* name : {job_folder, library_folder, captured_output}) fs::remove_all(name);
  return {-status, "it used more than the " + std::to_string(std::llround(bound_)) +
                       " bytes of disk space that --disk allows"};
}

}  // namespace allot::wrapper
