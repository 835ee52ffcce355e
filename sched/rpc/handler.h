#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/http.h"
#include "base/log.h"
#include "context/project_context.h"
#include "observe/recorder.h"
#include "rpc/admission.h"
#include "rpc/backend.h"
#include "rpc/group_commit.h"
#include "web/pages/pages.h"

namespace allot::rpc {

// One project's scheduler: bytes in, bytes out.
class Handler {
 public:
  enum class Lifetime : std::uint8_t { one_request, many_requests };

  // Requests are decided by `clock`.
  Handler(const fs::path& project_directory, Lifetime lifetime, WallClock clock = current_time);

  // A GET is for one of the pages, and anything else is a scheduler request. Thread-safe.
  [[nodiscard]] http::Response respond(const http::Exchange& exchange);

  // The same for `many_requests`, without waiting for the database. `deliver` may run later, on
  // another thread, and must not throw. The exchange and the scheduler must last until it has run.
  void respond(const http::Exchange& exchange, const http::Deliver& deliver);

  // Always returns a whole reply, which acknowledges only what has been committed. Thread-safe.
  [[nodiscard]] std::string answer(std::string_view body, std::string_view peer_address,
                                   const http::Exchange* exchange = nullptr);

  // These never throw. They are for one thread at a time, which for `many_requests` may run beside
  // answer(). The duties include saving the record of decisions.
  void run_duties();
  bool save_record();  // Returns false if it failed.

  // The last good reading of the project's files. Null if there never was one. Thread-safe.
  [[nodiscard]] std::shared_ptr<const config::Project> project() { return watch_.current(); }

  [[nodiscard]] const Log& log() const { return log_; }

 private:
  struct InFlight;

  [[nodiscard]] std::string serve(InFlight& visit);

  // Returns whether the visit is to go to the database. If not, it has its reply.
  [[nodiscard]] bool begin(InFlight& visit);
  [[nodiscard]] std::string end(InFlight& visit);
  [[nodiscard]] std::string reply_to_call(InFlight& visit);
  [[nodiscard]] db::Database& duty_database();
  [[nodiscard]] db::Connection& duty_connection(const config::Options& options);
  void note_duty_failure(const std::exception& error);

  Lifetime lifetime_;
  Log log_;
  ProjectContext watch_;
  Backend backend_;

  observe::Recorder recorder_;
  web::Pages pages_{recorder_};
  db::Database duty_database_;
  bool duties_failing_ = false;
  std::uint64_t first_seed_;
  std::atomic<std::uint64_t> requests_ = 0;

  Admission admission_;
  GroupCommit group_commit_;  // Last, so that its threads end first.
};

}  // namespace allot::rpc
