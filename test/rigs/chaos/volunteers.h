#pragma once

#include <atomic>
#include <cstdint>
#include <future>
#include <string>
#include <vector>

#include "base/files.h"
#include "chaos/history.h"
#include "chaos/uploader.h"
#include "db/core/connection.h"

namespace allot::chaos {

// A fleet that calls as fast as it is answered, and always asks for more than it may have. Some of
// its replies are dropped, some requests are sent twice at once, and some are sent again much
// later. Two accounts hoard: they keep inventing hosts, and return nothing. Hosts are careless
// with their uploads, and those of accounts that are not trusted sometimes lie.
class Volunteers {
 public:
  struct Habits {
    std::uint64_t seed = 1;
    double finish_probability = 0.2;  // Of having finished a task, at each call.
  };

  Volunteers(db::Connection& connection, UploadScene& scene, Habits habits);
  Volunteers(const Volunteers&) = delete;
  Volunteers& operator=(const Volunteers&) = delete;
  ~Volunteers() { stopping_ = true; }

  [[nodiscard]] History stop();

  UploadScene& uploads;
  std::atomic<bool> verbose = false;  // Every request has a long trickle message.
  std::atomic<std::int64_t> told_of_full_disk = 0;
  std::atomic<bool> winding_up = false;   // Hosts finish all they have, and hoarders rest.
  std::atomic<std::int64_t> served = 0;   // Requests that got an ordinary reply,
  std::atomic<std::int64_t> refused = 0;  // were told that the project is down,
  std::atomic<std::int64_t> lost = 0;     // or got nothing whole.
  std::atomic<std::int64_t> dropped = 0;
  std::atomic<std::int64_t> repeated = 0;

 private:
  class Lane;

  Habits habits_;
  std::vector<std::string> keys_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::future<History>> lanes_;
};

}  // namespace allot::chaos
