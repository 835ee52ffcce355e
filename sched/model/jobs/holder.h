// The holders of a job's results, and what their results count against somebody who wants one more.
#pragma once

#include <cstdint>
#include <optional>

#include "model/units.h"

namespace allot {

struct Settings;

// What a job's submitter has asked of those who run it.
struct JobRules {
  bool by_trust = false;  // One result of a trusted account will do, or two of different accounts.
  bool trusted_only = false;
  bool needs_wrapper = false;  // A version whose wrapper takes instructions.
  int cpus = 0;                // For each task, in place of its version's own figure.

  // These two are not the submitter's to choose.
  bool is_ours = false;     // Allot has submitted it, and so strangers cannot make it fail.
  bool known_only = false;  // Strangers have used up its limits, and get no more of its results.

  friend bool operator==(const JobRules&, const JobRules&) = default;
};

struct Holder {
  enum class Fate : std::uint8_t {
    standing,  // Running, or a success.
    silent,    // Overdue or given up by its host, which may still report it.
    failed,
  };

  UserId user{};
  HostId host{};
  Fate fate = Fate::standing;
  TimePoint ended;
};

struct Taker {
  static constexpr int most_strikes = 2;  // With that many it gets no further result.

  UserId user{};  // None if only the host's own results count.
  HostId host{};
  int strikes_that_bar = most_strikes;
  int strikes_for_silence = most_strikes;
  int strikes_for_failure = most_strikes;
  bool minds_single_copies = false;  // The rules also hold for a job that aims at one copy.
  bool minds_backups = false;        // Otherwise, a copy that is running still bars its holder.
  bool is_forgiven = false;
  TimePoint forgiven_before;  // A single strike is void if the result ended before this.

  [[nodiscard]] int strikes_for(const Holder& holder) const;

  // Its terms for a job that aims at one copy. Nothing if no result counts against it there.
  [[nodiscard]] std::optional<Taker> for_single_copy() const;
};

// With no time yet for `forgiven_before`.
[[nodiscard]] Taker taker_of(const JobRules& rules, UserId user, HostId host, bool trusted,
                             const Settings& settings);

}  // namespace allot
