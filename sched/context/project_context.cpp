#include "context/project_context.h"

#include <utility>

#include "db/core/schema.h"
#include "project/files/disk.h"

namespace allot {
namespace {

// Empty if it leads to a project's database.
std::string fault_of_login(const DatabaseLogin& login) {
  try {
    db::Connection connection(login, Seconds{3});
    (void)db::has_host_misc(connection);
    return "";
  } catch (const db::Error& error) {
    return error.what();
  }
}

}  // namespace

void ProjectContext::keep_working_login(config::Project& edited, LogBlock& lines) {
  failed_login_ = {};
  DatabaseLogin& login = edited.options.database;
  if (!project_ || login == project_->options.database) return;
  const std::string why = fault_of_login(login);
  if (why.empty() || !fault_of_login(project_->options.database).empty()) return;
  lines.add(Level::critical,
            "the database login of config.xml fails: {}; keeping the one that works", why);
  failed_login_ = {std::exchange(login, project_->options.database), why,
                   std::chrono::steady_clock::now()};
}

std::string ProjectContext::retry_login() {
  std::unique_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (failed_login_.why.empty() || now - failed_login_.tried_at < std::chrono::seconds{3})
    return failed_login_.why;
  failed_login_.tried_at = now;
  const DatabaseLogin login = failed_login_.login;
  lock.unlock();
  std::string why = fault_of_login(login);
  lock.lock();
  if (why.empty()) fingerprint_.clear();
  return why;
}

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
    config::Project edited = config::load_project(directory_, project_.get());
    keep_working_login(edited, block);
    project_ = std::make_shared<const config::Project>(std::move(edited));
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
