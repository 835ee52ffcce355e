#include "stack/keeper.h"

#include <algorithm>
#include <map>
#include <optional>

#include <fmt/chrono.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "project/files/privacy.h"
#include "project/keeper_faults.h"
#include "stack/https.h"
#include "stack/rotation.h"
#include "stack/servers.h"
#include "stack/web_front.h"

namespace allot::stack {
namespace {

using KeeperClock = std::chrono::steady_clock;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr const char* settings_in_force = "run/config.xml";
constexpr unsigned rounds_between_chores = 3;  // A round is made each second.

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

// Spaces out attempts: the pause after each doubles, until none has been needed for a while.
class Backoff {
 public:
  Backoff(seconds first, seconds longest) : first_(first), longest_(longest) {}

  // If it returns true, that counts as an attempt.
  bool allows_attempt() {
    const auto now = KeeperClock::now();
    if (next_ && now < *next_) return false;
    pause_ = next_ && now < *next_ + longest_ ? std::min(2 * pause_, longest_) : first_;
    next_ = now + pause_;
    return true;
  }

 private:
  seconds first_;
  seconds longest_;
  seconds pause_{};
  std::optional<KeeperClock::time_point> next_;
};

class Keeper {
 public:
  explicit Keeper(const fs::path& directory)
      : directory_(directory), log_(config::log_directory(directory) / "keeper.log") {}

  [[nodiscard]] bool is_in_office() const {
    return recorded_process(record_of(directory_, keeper_service)) == getpid();
  }

  void make_round() {
    Descriptor lock;
    attempt("take its turn", [&] { lock = lock_services(directory_, seconds{0}); });
    if (!lock || !is_in_office()) return;
    attempt("read its settings", [&] { follow_settings(); });
    const bool has_chores = rounds_++ % rounds_between_chores == 0;
    if (has_chores) {
      attempt("close the folders", [&] { project::make_private(project_); });
      attempt("rotate the logs", [&] { rotate_logs(project_); });
    }
    for (const std::string& server : servers_of(project_)) {
      if (is_in_office()) revive(server);
    }
    if (has_chores || order_) attempt("tend the certificate", [&] { tend_certificate(); });
    if (is_in_office()) attempt("note its faults", [&] { publish_faults(); });
    // The servers that have ended may be our children. The order's status is for its Process.
    while (!order_ && waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  }

 private:
  // A fault stands until the same thing succeeds, and is logged once.
  void attempt(const std::string& what, const std::function<void()>& action) {
    try {
      action();
      faults_.erase(what);
    } catch (const std::exception& error) {
      if (std::exchange(faults_[what], error.what()) != error.what())
        log_.line(Level::critical, "The keeper cannot {}: {}", what, error.what());
    }
  }

  // Only a fault's first line, since the rest quotes a log.
  void publish_faults() {
    std::string text;
    for (const auto& [what, fault] : faults_)
      text += fmt::format("the keeper cannot {}: {}\n", what, fault.substr(0, fault.find('\n')));
    if (published_ == text) return;
    const fs::path file = directory_ / project::keeper_faults_file;
    if (text.empty()) {
      fs::remove(file);
    } else {
      write_file(file, text, owner_only);
    }
    published_ = text;
  }

  void follow_settings() {
    const std::string text = read_file(directory_ / settings_in_force);
    if (text != project_.config) project_ = config::load_settings(directory_, text);
  }

  // MariaDB is given its password at each start, and the scheduler follows config.xml at once.
  void follow_password() {
    try {
      project_.options.database.password =
          config::load_project(directory_).options.database.password;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last one serves.
    }
  }

  void revive(const std::string& server) {
    const std::string what = "start " + server;
    Backoff& starts = starts_.try_emplace(server, seconds{1}, seconds{60}).first->second;
    if (is_running(directory_, server)) {
      faults_.erase(what);
    } else if (starts.allows_attempt()) {
      log_.line(Level::warn, "{} has ended, and is started again", server);
      if (server == database_service) follow_password();
      attempt(what, [&] { start_server(project_, server).release(); });
    }
  }

  void tend_certificate() {
    const std::string renewing = "renew the certificate";
    if (order_) {
      if (KeeperClock::now() > ordered_at_ + longest_order) order_->stop(SIGKILL);
      if (order_->is_running()) return;
      attempt(renewing, [&] { order_->require_success(); });
      order_.reset();
    }
    if (!is_order_due(project_, current_time())) {
      faults_.erase(renewing);
      if (needs_certificate(project_)) follow_certificate();
    } else if (is_running(directory_, web_service) && orders_.allows_attempt()) {
      log_.line(Level::info, "Asking {} for a certificate", project_.options.acme_server);
      ordered_at_ = KeeperClock::now();
      attempt(renewing, [&] { order_.emplace(order_certificate(project_)); });
    }
  }

  void follow_certificate() {
    const Certificate certificate = original_certificate(project_);
    const std::string end =
        fmt::format("{:%F}", fmt::gmtime(static_cast<std::time_t>(number(certificate.end))));
    const bool is_first = awaits_certificate(project_);
    reload_is_due_ = serve_certificate(project_, certificate) || reload_is_due_;
    if (reload_is_due_) {
      // nginx keeps quiet about a port that it cannot have at a reload, and not at a start.
      if (is_first) {
        stop_service(directory_, web_service);
        start_server(project_, web_service).release();
      } else {
        reload_web_front(project_);
      }
      reload_is_due_ = false;
      log_.line(Level::info, "nginx takes up a certificate that ends on {}", end);
    }
    // The admin's own tools renew it earlier than this, if there are any.
    if (10 * (certificate.end - current_time()) < certificate.end - certificate.start) {
      throw std::runtime_error(
          fmt::format("it ends on {}; replace {}", end, project_.options.certificate_file));
    }
  }

  fs::path directory_;
  config::Project project_{.directory = directory_};
  Log log_;
  unsigned rounds_ = 0;
  bool reload_is_due_ = false;
  std::map<std::string, std::string> faults_;
  std::optional<std::string> published_;
  std::map<std::string, Backoff> starts_;
  Backoff orders_{minutes{15}, minutes{6 * 60}};  // Authorities allow few failures in an hour.
  std::optional<Process> order_;
  KeeperClock::time_point ordered_at_;
};

}  // namespace

void note_settings_in_force(const config::Project& project) {
  write_file(project.directory / settings_in_force, project.config, owner_only);
}

Process start_keeper(const fs::path& directory) {
  return Process({.arguments = {sibling_program("allot"), "-C", directory, "keep"},
                  .directory = directory,
                  .output = config::log_directory(directory) / "keeper.log",
                  .record = record_of(directory, keeper_service)});
}

void hold_ending_signals() {
  const sigset_t signals = ending_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void keep_servers(const fs::path& directory) {
  hold_ending_signals();
  Keeper keeper(directory);
  const sigset_t signals = ending_signals();
  const timespec second{.tv_sec = 1};
  while (sigtimedwait(&signals, nullptr, &second) < 0 && keeper.is_in_office()) keeper.make_round();
}

}  // namespace allot::stack
