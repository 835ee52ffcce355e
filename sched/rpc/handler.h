#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/http.h"
#include "context/project_context.h"
#include "observe/recorder.h"
#include "rpc/admission.h"
#include "rpc/backend.h"
#include "rpc/group_commit.h"

namespace allot::rpc {

enum class Lifetime : std::uint8_t { one_request, many_requests };

[[nodiscard]] std::uint64_t random_seed();

// The scheduler RPC: a request's bytes in, its reply's bytes out.
class Handler {
 public:
  // Requests are decided by `clock`, and by draws that follow from `seed`.
  Handler(ProjectContext& project, observe::Recorder& recorder, Lifetime lifetime, WallClock clock,
          std::uint64_t seed);

  // Always delivers a whole reply, which acknowledges only what has been committed. For
  // `many_requests` it is thread-safe and does not wait for the database: `deliver` may run later,
  // on another thread. `deliver` must not throw, and the exchange must last until it has run.
  void respond(const http::Exchange& exchange, const http::Deliver& deliver);

  // For others to use once the one request has been served.
  [[nodiscard]] db::Database& database() { return usual_.backend.database(); }

 private:
  struct InFlight;

  // A line of groups, with a connection of its own.
  struct Track {
    Track(Lifetime lifetime, WallClock clock);

    Backend backend;
    GroupCommit groups;
  };

  // Returns whether the request is to go to the database. If not, it has its reply.
  [[nodiscard]] bool begin(InFlight& flight);
  [[nodiscard]] std::string end(InFlight& flight);
  [[nodiscard]] std::string write_reply(InFlight& flight);

  ProjectContext& project_;
  observe::Recorder& recorder_;
  std::uint64_t first_seed_;
  std::atomic<std::uint64_t> requests_ = 0;
  Admission admission_;

  // Last, so that their threads end first. Huge requests wait only for each other.
  Track usual_;
  std::optional<Track> for_huge_;
};

}  // namespace allot::rpc
