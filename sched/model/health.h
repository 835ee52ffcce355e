// What the findings are judged from.
#pragma once

#include <cstdint>

#include "model/hosts/records.h"

namespace allot {

// A task, and what has become of it. One that is in progress has no outcome.
struct PastTask {
  Ending ending;
  HostId host{};
  WorkunitId job{};
  TimePoint received;
  JobStatus job_status{};
};

// The numbers are stored.
enum class Failing : std::uint8_t {
  no = 0,
  dealt_with = 1,  // Its versions have been replaced, or it gets no more tasks.
  yes = 2,
};

// The jobs that wait at one stage of their life.
struct Wait {
  std::int64_t jobs = 0;  // Counted up to `most_counted`.
  std::string example;
  TimePoint since;    // Of the one that has waited longest.
  TimePoint moved;    // When a job last left the stage. Only our own life cycle tells these two.
  Seconds slowest{};  // The longest that one job has lately needed there.

  static constexpr int most_counted = 200;
};

}  // namespace allot
