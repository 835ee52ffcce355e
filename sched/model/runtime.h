// What Allot has learnt about run times. docs/explanation/estimates.md explains the model.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/units.h"

namespace allot {

// One reported task.
struct Sample {
  // These numbers are stored.
  enum class State : std::uint8_t {
    pending = 0,  // A success that the validator has not judged.
    valid = 1,
    outlier = 2,  // Its time says nothing about other jobs.
    invalid = 3,
    error = 4,
    killed = 5,   // By the time limit, so it needed at least this long.
    suspect = 6,  // The program failed. That is an error if the job succeeds elsewhere.
  };

  ResultId result{};
  State state = State::pending;
  Fpops estimate;  // The job's.
  Seconds elapsed{};

  friend bool operator==(const Sample&, const Sample&) = default;

  [[nodiscard]] bool is_timed() const {
    return elapsed >= Seconds{1e-3} &&
           (state == State::pending || state == State::valid || state == State::killed);
  }
  [[nodiscard]] bool is_success() const { return state <= State::outlier; }
  [[nodiscard]] bool is_revocable() const {
    return state == State::pending || state == State::valid || state == State::suspect;
  }
  [[nodiscard]] bool is_like_in_size(Fpops other) const {
    return estimate < other * 3 && other < estimate * 3;
  }
  [[nodiscard]] double seconds_per_flop() const { return elapsed.count() / estimate.value; }
};

// One host's latest tasks of one version.
struct Runtime {
  static constexpr std::size_t window = 64;
  static constexpr Seconds longest_memory = 30 * one_day;  // Without a new result.

  AppId app{};
  std::vector<Sample> samples;  // The oldest first.
  double stock_samples = 0;     // The validator's count at the time. A fall means a reset.
  TimePoint updated;

  friend bool operator==(const Runtime&, const Runtime&) = default;
};

// Keyed by host_version_key().
using Runtimes = std::map<VersionId, Runtime>;

// What has become of the results that revocable samples name.
using Judgements = std::map<ResultId, Sample::State>;

// A model of CPU or GPU, as a number.
enum class Hardware : std::int64_t {};

// What one host has measured, for others with the same hardware to start from.
struct Vote {
  // Each account has one seat for a version and hardware, which it may share with other accounts.
  static constexpr std::int64_t seats = 32;

  Hardware hardware{};
  VersionId version{};
  AppId app{};
  UserId user{};  // A stored vote has only its seat here.
  HostId host{};
  double seconds_per_flop = 0;  // 0 withdraws the host's vote.

  [[nodiscard]] std::int64_t seat() const { return number(user) % seats; }
};

}  // namespace allot
