#include "rpc/capture.h"

#include <system_error>

#include <unistd.h>

#include "project/files/disk.h"

namespace allot::rpc {

// The stock scheduler takes a relative path from where it runs.
Capture::Capture(const config::Project* project, std::uint64_t serial, const Log& log) : log_(log) {
  if (project == nullptr || project->options.capture_dir.empty()) return;
  const fs::path folder = project->directory / "cgi-bin" / project->options.capture_dir;
  if (!project::has_room(*project, folder, 0, project::Writer::adding)) return;
  stem_ = (folder / fmt::format("{}_{}_sched", getpid(), serial)).lexically_normal().string();
}

void Capture::save_request(std::string_view body) const { save("_request.xml", body); }

void Capture::save_reply(std::string_view reply, const LogBlock& lines) const {
  if (stem_.empty()) return;
  save("_reply.xml", reply);
  save(".log", lines.text());
}

// A request holds its account's key.
void Capture::save(std::string_view suffix, std::string_view content) const {
  if (stem_.empty()) return;
  try {
    write_file(stem_ + std::string(suffix), content, owner_only | fs::perms::group_read);
  } catch (const std::system_error& error) {
    log_.line(Level::warn, "debug_req_reply_dir: {}", error.what());
  }
}

}  // namespace allot::rpc
