// Giving a new version to some hosts first. docs/how-to/versions.md has the rules in words.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace allot {

struct Rollout {
  // What the last review of an automatic one found. The numbers are stored.
  enum class Status : std::uint8_t {
    gathering = 0,       // Too few results have come back.
    widened = 1,         // The share held too few hosts to tell anything.
    no_worse = 2,        // It has grown.
    undecided = 3,       // It has grown, because only more hosts can tell.
    doubtful = 4,        // It stays: the version looks worse, but that may be chance.
    too_few_owners = 5,  // It stays: the whole fleet is too small to tell anything.
    worse = 6,           // It is halted.
  };

  static constexpr double whole = 100;
  static constexpr std::array<std::string_view, 7> status_names{
      "gathering", "widened", "no_worse", "undecided", "doubtful", "too_few_owners", "worse"};

  double share = whole;  // Of the hosts, in percent.
  bool automatic = false;
  Status status{};
  TimePoint since;  // The version is judged by the tasks that were sent from then on.
  std::string note;
  TimePoint began;  // The earlier stages, from then on, may still bring bad news.

  [[nodiscard]] bool is_halted() const { return status == Status::worse; }
  [[nodiscard]] double share_in_force() const { return is_halted() ? 0 : share; }
  [[nodiscard]] bool is_partial() const { return share_in_force() < whole; }
};

// A host's latest tasks of one app.
struct TrackRecord {
  enum class Fate : std::uint8_t { running, unchecked, disputed, valid, invalid, error };

  struct Entry {
    VersionId version{};
    TimePoint sent;
    Fate fate{};
    Flops speed;  // The job's estimate over the run time, if it succeeded.
  };

  HostId host{};
  UserId user{};
  bool trusted = false;  // The account is.
  std::string os;
  std::string cpu;
  std::string gpu;
  std::vector<Entry> tasks;
};

}  // namespace allot
