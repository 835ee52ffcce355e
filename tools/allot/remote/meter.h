#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "cli/progress.h"

namespace allot::remote {

// Shows how far a transfer has got: as a bar on a terminal, and otherwise as a line now and then.
class Meter {
 public:
  explicit Meter(std::string verb) : verb_(std::move(verb)) {}

  void expect(std::uintmax_t bytes) { total_ += bytes; }
  void move_to(std::uintmax_t done);
  void advance(std::uintmax_t bytes) { move_to(done_ + bytes); }
  [[nodiscard]] std::uintmax_t done() const { return done_; }

 private:
  std::string verb_;
  std::uintmax_t done_ = 0;
  std::uintmax_t total_ = 0;
  std::chrono::steady_clock::time_point shown_at_ = std::chrono::steady_clock::now();
  cli::ProgressBar bar_;
};

}  // namespace allot::remote
