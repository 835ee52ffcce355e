// How much worse one set of tasks has fared than another, in a way that no one owner can decide.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "model/rollout.h"

namespace allot::policy {

// An account, or one host of a trusted account: a lab's hosts all have the same owner.
enum class Witness : std::int64_t {};

[[nodiscard]] Witness witness_of(const TrackRecord& record);

struct Testimony {
  double finished = 0;
  double failed = 0;  // With an error, or invalid.
  double valid = 0;
  double disputed = 0;  // Another result disagrees, and no third has settled that.

  [[nodiscard]] double rate() const { return finished > 0 ? failed / finished : 0; }

  // One witness's tasks tend to fare alike, so they never count as more than five separate trials.
  [[nodiscard]] double weight() const;
};

class Evidence {
 public:
  using Filter = std::function<bool(const TrackRecord&)>;

  // From the tasks of those versions that were sent from `since` to before `until`, to the hosts
  // that `counts` accepts.
  Evidence(std::span<const TrackRecord> records, const std::set<VersionId>& versions,
           TimePoint since, TimePoint until, const Filter& counts);

  // Of all who were sent a task, whether or not they have returned one.
  [[nodiscard]] const std::map<Witness, Testimony>& testimonies() const { return testimonies_; }

  [[nodiscard]] Testimony total() const;
  [[nodiscard]] std::ptrdiff_t witnesses_with(double Testimony::* tasks) const;

  // The witnesses' rates of failure, by their weights.
  [[nodiscard]] double rate() const;
  [[nodiscard]] double weight() const;

  [[nodiscard]] Evidence without_worst_witness() const;
  [[nodiscard]] Evidence with_disputes_lost() const;

  // The logarithm of how much likelier the failures are if this rate is above the other's than if
  // the two are the same. It is 0 if this one is not above.
  [[nodiscard]] double odds_of_being_worse_than(const Evidence& other) const;

 private:
  std::map<Witness, Testimony> testimonies_;
};

}  // namespace allot::policy
