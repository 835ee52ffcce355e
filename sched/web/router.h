#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "base/http.h"
#include "db/allot/uploads.h"
#include "rpc/handler.h"

namespace allot::web {

// Sends each request to the scheduler, the upload handler or the account pages. Thread-safe.
class Routes {
 public:
  // At most `threads` pages are made at once. Passwords are costly, and get an eighth as many.
  Routes(rpc::Handler& scheduler, int threads);

  // Whether respond() may have to wait for more than the request's body: for a disk or the
  // database.
  [[nodiscard]] static bool may_wait(const http::Exchange& exchange);

  // The response, with its CGI headers.
  [[nodiscard]] std::string respond(const http::Exchange& exchange);

  // The same, as Scheduler::respond() takes it.
  void respond(const http::Exchange& exchange, const http::Deliver& deliver);

 private:
  // Nothing if the request is the scheduler's.
  [[nodiscard]] std::optional<http::Response> serve_aside(const http::Exchange& exchange);
  [[nodiscard]] http::Response upload(const config::Project* project,
                                      const http::Exchange& exchange);
  [[nodiscard]] http::Response page(const http::Exchange& exchange);
  [[nodiscard]] http::Response account(const config::Project& project,
                                       const http::Exchange& exchange);

  [[nodiscard]] db::UploadNeed need_for_upload(const config::Project& project,
                                               const std::string& name);

  rpc::Handler& scheduler_;
  std::mutex uploads_mutex_;
  db::Database uploads_database_;
  std::atomic<int> page_seats_;
  std::atomic<int> account_seats_;
};

}  // namespace allot::web
