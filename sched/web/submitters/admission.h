// Letting a submitter's request in, whichever protocol it speaks.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "base/http.h"
#include "context/project_context.h"
#include "db/core/database.h"
#include "project/jobs/submit_error.h"
#include "project/submitters/requester.h"

namespace allot::web {

// Knows submitters by their keys, and bounds how many of their requests are served at once. A
// stranger costs one query on a shared connection. Thread-safe.
class Reception {
 public:
  static constexpr int seats = 24;
  static constexpr int seats_of_one = 6;

  // A request that is being served. It has a connection of its own.
  class Visit {
   public:
    // `is_proven` says whether the request shows that its sender has a given key. This waits a
    // while for a seat. Throws SubmitError or db::Error.
    Visit(Reception& reception, std::shared_ptr<const config::Project> files,
          const http::Exchange& exchange, const std::function<bool(std::string_view)>& is_proven);

    [[nodiscard]] const config::Project& project() const { return *project_; }
    [[nodiscard]] const db::Submitter& submitter() const { return submitter_; }
    [[nodiscard]] project::Requester requester() const { return {submitter_}; }
    [[nodiscard]] db::Connection& connection() { return connection_; }

   private:
    std::shared_ptr<const config::Project> project_;
    db::Submitter submitter_;
    std::shared_ptr<void> seat_;
    db::Connection connection_;
  };

 private:
  [[nodiscard]] db::Submitter identify(const config::Project* project,
                                       const http::Exchange& exchange,
                                       const std::function<bool(std::string_view)>& is_proven);
  [[nodiscard]] std::shared_ptr<void> take_seat(UserId user);

  db::SharedDatabase database_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::map<UserId, int> taken_;
  int all_taken_ = 0;
};

// Reads the request's body up to its announced length, past which the input need not end.
[[nodiscard]] std::function<std::size_t(std::span<char>)> body_reader(
    const http::Exchange& exchange);

void deliver_privately(const http::Deliver& deliver, http::Response response);

// For what has changed a submitter's jobs, so that the admin can tell who did it.
void log_change(ProjectContext& context, const db::Submitter& submitter, std::string_view what);

// What a submitter is told of the exception that is being handled, with own names for stored ones.
// Nothing if it is the server's fault, which then goes to the log alone.
[[nodiscard]] std::optional<project::SubmitError> refusal_for(const project::Requester& requester,
                                                              ProjectContext& context);

}  // namespace allot::web
