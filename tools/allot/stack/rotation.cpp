#include "stack/rotation.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include <fmt/format.h>

#include "project/files/disk.h"

namespace allot::stack {
namespace {

constexpr int generations = 4;

fs::path generation(const fs::path& log, int number) {
  return fmt::format("{}.{}", log.string(), number);
}

std::vector<fs::path> logs_of(const fs::path& directory) {
  std::vector<fs::path> logs;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(config::log_directory(directory), missing)) {
    const fs::path ending = entry.path().extension();
    if (ending == ".log" || ending == ".out") logs.push_back(entry);
  }
  // A client also notes each task that it has run.
  for (const auto& client : fs::directory_iterator(directory / "clients", missing)) {
    for (const auto& entry : fs::directory_iterator(client, missing)) {
      const fs::path& path = entry.path();
      if (path.filename().native().starts_with("job_log_") && path.extension() == ".txt")
        logs.push_back(path);
    }
  }
  return logs;
}

// Its writer keeps it open, and appends. It is emptied even if there is no room for the copy.
void copy_and_empty(const config::Project& project, const fs::path& log, std::uintmax_t most) {
  const std::uintmax_t size = fs::file_size(log);
  const std::uintmax_t kept = std::min(size, most);
  if (project::has_room(project, log, kept, project::Writer::finishing)) {
    write_file(generation(log, 1), "", fs::status(log).permissions());
    std::ifstream from(log, std::ios::binary);
    from.seekg(static_cast<std::streamoff>(size - kept));
    std::ofstream(generation(log, 1), std::ios::binary) << from.rdbuf();
  }
  fs::resize_file(log, 0);
}

}  // namespace

void rotate_logs(const config::Project& project) {
  const auto limit =
      static_cast<std::uintmax_t>(std::clamp(project.options.log_limit.value, 1e3, 1e15));
  for (const fs::path& log : logs_of(project.directory)) {
    std::error_code missing;
    if (const std::uintmax_t size = fs::file_size(log, missing); missing || size < limit) continue;
    for (int number = generations; number > 1; --number)
      fs::rename(generation(log, number - 1), generation(log, number), missing);
    if (log.extension() == ".log") {
      fs::rename(log, generation(log, 1));  // Our own writers start a new one, and lose no line.
    } else {
      copy_and_empty(project, log, 2 * limit);
    }
  }
}

}  // namespace allot::stack
