#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "service/backend.h"
#include "service/grouper.h"
#include "service/log.h"
#include "service/project_watch.h"

namespace allot::service {

// One project's scheduler: bytes in, bytes out.
class Scheduler {
 public:
  enum class Lifetime : std::uint8_t { one_request, many_requests };

  Scheduler(const fs::path& project_directory, Lifetime lifetime);

  // Always returns a whole reply, which acknowledges only what has been committed. Thread-safe.
  [[nodiscard]] std::string answer(std::string_view body, std::string_view peer_address);

  // Never throws. For one thread at a time, which for `many_requests` may run beside answer().
  void run_duties();

  // The last good reading of the project's files. Null if there never was one. Thread-safe.
  [[nodiscard]] std::shared_ptr<const config::Project> project() { return watch_.current(); }

  [[nodiscard]] const Log& log() const { return log_; }

 private:
  Lifetime lifetime_;
  Log log_;
  ProjectWatch watch_;
  Backend backend_;
  Grouper grouper_;
  Database duty_database_;
  bool duties_failing_ = false;
  std::atomic<std::uint64_t> next_seed_;
};

}  // namespace allot::service
