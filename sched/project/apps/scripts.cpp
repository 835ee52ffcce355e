#include "project/apps/scripts.h"

#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <unistd.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "project/files/disk.h"

namespace allot::project {
namespace {

constexpr std::chrono::minutes script_time_limit{10};

// What a script prints goes to scripts.out while the disk has room, and its end is kept.
class ScriptOutput {
 public:
  explicit ScriptOutput(const config::Project& project)
      : project_(project), log_(config::log_directory(project.directory) / "scripts.out") {
    fs::create_directories(log_.parent_path());
  }

  [[nodiscard]] int descriptor() const { return pipe_.writing.get(); }

  // Returns whether anything came within that time.
  bool take(int milliseconds) {
    constexpr std::size_t kept_bytes = 500;
    pollfd waiting{pipe_.reading.get(), POLLIN};
    if (poll(&waiting, 1, milliseconds) <= 0) return false;
    std::string block(65536, '\0');
    block.resize(static_cast<std::size_t>(
        std::max<ssize_t>(0, read(waiting.fd, block.data(), block.size()))));
    if (has_room(project_, log_, block.size(), Writer::adding))
      std::ofstream(log_, std::ios::app) << block;
    end_ += block;
    end_.erase(0, end_.size() - std::min(end_.size(), kept_bytes));
    return true;
  }

  [[nodiscard]] std::string last_words() const {
    return printable(valid_utf8(fmt::to_string(fmt::join(split(end_, "\r\n"), " | "))));
  }

 private:
  const config::Project& project_;
  fs::path log_;
  Pipe pipe_;
  std::string end_;
};

}  // namespace

std::string ScriptEnding::text() const {
  return fmt::format("ended with status {}{}{}", status, last_words.empty() ? "" : ": ",
                     last_words);
}

fs::path script_path(const config::Project& project, std::string_view app, std::string_view role) {
  return project.directory / "bin" / fmt::format("{}_{}", app, role);
}

ScriptEnding Scripts::run(std::string_view role, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), script_path(project, app, role));
  ScriptOutput output(project);
  // Under CGI the rest of our environment is a stranger's request.
  Command command{.arguments = std::move(arguments),
                  .directory = project.directory,
                  .environment = {{"ALLOT_JOB", job},
                                  {"ALLOT_BATCH", batch},
                                  {"BOINC_PROJECT_DIR", project.directory}},
                  .inherits_environment = false,
                  .output_to = output.descriptor(),
                  .guarded = true};
  for (const char* name : {"PATH", "HOME", "LANG", "TMPDIR"}) {
    if (const char* value = std::getenv(name)) command.environment[name] = value;
  }
  const auto edition = [&] {
    std::error_code missing;
    return fs::last_write_time(command.arguments[0], missing);
  };
  const auto started_as = edition();
  Process script(command);

  const auto deadline = std::chrono::steady_clock::now() + script_time_limit;
  while (script.is_running()) {
    if (interrupted() || std::chrono::steady_clock::now() > deadline) script.stop();
    // The admin may be mending it because it hangs. An assimilator's work must not be cut short.
    if (role != "assimilator" && edition() != started_as)
      throw std::runtime_error(command.arguments[0] + " was replaced while it ran");
    output.take(2);
  }
  output.take(0);
  if (script.was_killed())
    throw std::runtime_error(command.arguments[0] + " was killed, or took more than ten minutes");
  return {script.wait(), output.last_words()};
}

}  // namespace allot::project
