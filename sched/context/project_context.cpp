#include "context/project_context.h"

#include "project/files/disk.h"

namespace allot {

std::shared_ptr<const config::Project> ProjectContext::current() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!project_ || now - folders_read_at_ > std::chrono::seconds{1}) {
    folders_ = config::folders_fingerprint(directory_);
    folders_read_at_ = now;
  }
  const std::string files = config::settings_fingerprint(directory_) + folders_;
  if (project_ && files + config::keys_fingerprint(*project_) == fingerprint_) return project_;

  LogBlock block;
  try {
    project_ =
        std::make_shared<const config::Project>(config::load_project(directory_, project_.get()));
    log_.use_json(project_->options.log_as_json);
    log_.leave_free(project::space_to_leave(*project_, project::Writer::finishing).value);
    for (const config::Fault& fault : project_->faults) block.add(Level::warn, "{}", fault.text());
  } catch (const std::exception& error) {
    block.add(Level::critical, "{}{}", error.what(),
              project_ ? "; keeping the last good settings" : "");
  }
  if (project_) fingerprint_ = files + config::keys_fingerprint(*project_);
  log_.write(block);
  return project_;
}

ProjectContext::State ProjectContext::state() {
  const std::scoped_lock lock(state_mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now - state_read_at_ > std::chrono::milliseconds{100}) {
    state_ = {current(), is_stopped()};
    state_read_at_ = now;
  }
  return state_;
}

void ProjectContext::expire_state() {
  const std::scoped_lock lock(state_mutex_);
  state_read_at_ = {};
}

bool ProjectContext::is_stopped() const {
  std::error_code unreadable;
  return fs::exists(directory_ / "stop_sched", unreadable);
}

}  // namespace allot
