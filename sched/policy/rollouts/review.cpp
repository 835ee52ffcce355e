#include "policy/rollouts/review.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "policy/rollouts/shares.h"

namespace allot::policy {
namespace {

constexpr std::array<double, 6> stages{2, 5, 10, 25, 50, Rollout::whole};

constexpr double odds_that_halt = 7;  // Their logarithm: about 1,100 to 1.
constexpr double odds_of_a_cluster = 3;
constexpr double valid_results_needed = 30;
constexpr double results_that_exhaust_a_witness = 20;
constexpr std::size_t witnesses_wanted = 3;
constexpr Seconds still_active = 3 * one_day;

bool is_tolerable(double rate, double earlier_rate) { return rate <= (1.25 * earlier_rate) + 0.02; }

bool failed_before(const TrackRecord& record, const std::set<VersionId>& builds, TimePoint since) {
  using enum TrackRecord::Fate;
  int finished = 0;
  int failed = 0;
  for (const TrackRecord::Entry& task : record.tasks) {
    if (task.sent >= since || task.fate == running || builds.contains(task.version)) continue;
    ++finished;
    if (task.fate == error || task.fate == invalid) ++failed;
  }
  return finished >= 3 && 2 * failed > finished;
}

struct Period {
  TimePoint since = TimePoint::max();
  TimePoint until = TimePoint::max();
};

// Bad news is slow: a wrong result is disputed before it is invalid, and a task may hang for days.
bool is_no_worse(const Evidence& candidate, const Evidence& baseline) {
  const auto rate_of = [](const Evidence& it) {
    return it.with_disputes_lost().without_worst_witness().rate();
  };
  const auto heard_of = [](const Evidence& it, double excused) {
    return (static_cast<double>(it.witnesses_with(&Testimony::finished)) + excused) /
           std::max(1.0, static_cast<double>(it.testimonies().size()));
  };
  return is_tolerable(rate_of(candidate), rate_of(baseline)) &&
         heard_of(candidate, 1) >= 0.8 * heard_of(baseline, 0);
}

class Reviewer {
 public:
  Reviewer(const App& app, int version_number, std::span<const TrackRecord> records, TimePoint now)
      : app_(app), number_(version_number), records_(records), now_(now) {
    TimePoint began = TimePoint::max();
    for (const AppVersion& version : app.versions) {
      if (version.number != number_ || version.deprecated) continue;
      builds_.push_back(&version);
      stage_.since = std::min(stage_.since, version.rollout.since);
      began = std::min(began, version.rollout.began);
      share_ = version.rollout.share;
    }
    earlier_stages_ = {began, stage_.since};
    // Hosts that fail anyway say nothing. If they are many, it is the earlier version that fails.
    const std::set<VersionId> ids = ids_of(builds_);
    for (const TrackRecord& record : records) {
      if (failed_before(record, ids, stage_.since)) left_out_.insert(record.host);
    }
    if (4 * left_out_.size() > records.size()) left_out_.clear();
  }

  [[nodiscard]] Review run() const {
    using enum Rollout::Status;
    for (const Period period : {stage_, earlier_stages_}) {
      for (const AppVersion* build : builds_) {
        if (auto halt = halt_for({build}, period)) return *halt;
      }
      if (auto halt = halt_for(builds_, period)) return *halt;
    }

    const Evidence candidate = evidence_of(ids_of(builds_), stage_);
    const Evidence baseline = evidence_of(rivals_of(builds_), stage_);
    const auto found = [&](Rollout::Status status, double share) {
      return Review{status, share, candidate.total(), baseline.total()};
    };
    const auto* const next = std::ranges::upper_bound(stages, share_);
    if (builds_.empty() || next == stages.end()) return found(gathering, share_);
    if (has_proved_itself(candidate) && is_no_worse(candidate, baseline))
      return found(no_worse, *next);
    if (!has_had_time(candidate, baseline)) return found(gathering, share_);
    if (const auto wider = share_with_another_witness(candidate, baseline))
      return found(widened, *wider);
    const auto witnesses = std::ssize(candidate.testimonies());
    if (witnesses < 2) return found(too_few_owners, share_);
    const auto exhausted = std::ranges::count_if(candidate.testimonies(), [](const auto& one) {
      return one.second.finished - one.second.disputed >= results_that_exhaust_a_witness;
    });
    if (exhausted < 2 || 3 * exhausted < 2 * witnesses) return found(gathering, share_);
    return *next < Rollout::whole ? found(undecided, *next) : found(doubtful, share_);
  }

 private:
  using Builds = std::vector<const AppVersion*>;

  static std::set<VersionId> ids_of(const Builds& builds) {
    std::set<VersionId> ids;
    for (const AppVersion* build : builds) ids.insert(build->id);
    return ids;
  }

  // Those that they replace. A build of a new sort is held against all the app's other versions.
  [[nodiscard]] std::set<VersionId> rivals_of(const Builds& builds) const {
    std::set<VersionId> replaced;
    std::set<VersionId> others;
    for (const AppVersion& version : app_.versions) {
      if (version.number == number_) continue;
      others.insert(version.id);
      if (version.number < number_ &&
          std::ranges::any_of(
              builds, [&](const AppVersion* build) { return build->is_in_series_of(version); })) {
        replaced.insert(version.id);
      }
    }
    return replaced.empty() ? others : replaced;
  }

  [[nodiscard]] Evidence evidence_of(const std::set<VersionId>& versions, Period period,
                                     const Evidence::Filter& counts = {}) const {
    return {records_, versions, period.since, period.until, [&](const TrackRecord& record) {
              return !left_out_.contains(record.host) && (!counts || counts(record));
            }};
  }

  [[nodiscard]] std::optional<Review> halt_for(const Builds& builds, Period period) const {
    const Evidence candidate = evidence_of(ids_of(builds), period);
    const Evidence baseline = evidence_of(rivals_of(builds), period);
    const Evidence rest = candidate.without_worst_witness();
    if (rest.odds_of_being_worse_than(baseline) < odds_that_halt ||
        is_tolerable(rest.rate(), baseline.rate())) {
      return std::nullopt;
    }
    return Review{Rollout::Status::worse,
                  share_,
                  candidate.total(),
                  baseline.total(),
                  builds.size() < builds_.size() ? builds.front() : nullptr,
                  find_cluster(ids_of(builds), period, candidate.total())};
  }

  [[nodiscard]] std::optional<Cluster> find_cluster(const std::set<VersionId>& versions,
                                                    Period period, const Testimony& all) const {
    std::optional<Cluster> best;
    double best_odds = odds_of_a_cluster;
    for (const auto trait : {&TrackRecord::os, &TrackRecord::gpu, &TrackRecord::cpu}) {
      std::set<std::string_view> values;
      for (const TrackRecord& record : records_) values.insert(record.*trait);
      values.erase("");
      for (const std::string_view value : values) {
        const auto has_it = [&](const TrackRecord& record) { return record.*trait == value; };
        const Evidence inside = evidence_of(versions, period, has_it);
        if (inside.total().failed < 0.75 * all.failed) continue;
        const Evidence outside = evidence_of(versions, period, std::not_fn(has_it));
        if (const double odds = inside.odds_of_being_worse_than(outside); odds > best_odds) {
          best_odds = odds;
          best = {trait, std::string(value), inside.total(), outside.total()};
        }
      }
    }
    return best;
  }

  // No witness can give more than half of the valid results that are needed.
  static bool has_proved_itself(const Evidence& candidate) {
    double valid = 0;
    for (const auto& [witness, one] : candidate.testimonies())
      valid += std::min(one.valid, valid_results_needed / 2);
    return valid >= valid_results_needed &&
           3 * candidate.witnesses_with(&Testimony::valid) >= std::ssize(candidate.testimonies());
  }

  // Half of the active owners have returned work in this stage, so those in the share could have.
  [[nodiscard]] bool has_had_time(const Evidence& candidate, const Evidence& baseline) const {
    std::set<VersionId> versions = rivals_of(builds_);
    versions.merge(ids_of(builds_));
    const Evidence active = evidence_of(versions, {.since = later(now_, -still_active)});
    const auto heard = candidate.witnesses_with(&Testimony::finished) +
                       baseline.witnesses_with(&Testimony::finished);
    return 2 * heard >= std::ssize(active.testimonies()) &&
           candidate.total().finished + baseline.total().finished >= valid_results_needed;
  }

  // Nothing if it has enough of them, or half of all that there are.
  [[nodiscard]] std::optional<double> share_with_another_witness(const Evidence& candidate,
                                                                 const Evidence& baseline) const {
    std::set<Witness> inside;
    std::map<Witness, double> outside;  // With the first place of each.
    for (const TrackRecord& record : records_) {
      const Witness witness = witness_of(record);
      if (!candidate.testimonies().contains(witness) && !baseline.testimonies().contains(witness))
        continue;
      const double place = place_in_rollout(record.host, app_.id, number_);
      if (place < share_) inside.insert(witness);
      double& first = outside.try_emplace(witness, place).first->second;
      first = std::min(first, place);
    }
    std::erase_if(outside, [&](const auto& one) { return inside.contains(one.first); });
    if (inside.size() >= std::min(witnesses_wanted, outside.size())) return std::nullopt;
    const double wider = std::floor((std::ranges::min(outside | std::views::values) * 10) + 1) / 10;
    return wider < Rollout::whole ? std::optional(wider) : std::nullopt;
  }

  const App& app_;
  int number_;
  std::span<const TrackRecord> records_;
  TimePoint now_;
  Builds builds_;
  Period stage_;
  Period earlier_stages_;
  double share_ = 0;
  std::set<HostId> left_out_;
};

}  // namespace

Review review_rollout(const App& app, int version_number, std::span<const TrackRecord> records,
                      TimePoint now) {
  return Reviewer(app, version_number, records, now).run();
}

}  // namespace allot::policy
