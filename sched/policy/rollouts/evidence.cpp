#include "policy/rollouts/evidence.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace allot::policy {
namespace {

constexpr double likeness_of_own_tasks = 0.2;

// Kullback and Leibler's, between two coins.
double divergence(double seen, double supposed) {
  const auto term = [](double p, double q) { return p > 0 ? p * std::log(p / q) : 0; };
  return term(seen, supposed) + term(1 - seen, 1 - supposed);
}

}  // namespace

Witness witness_of(const TrackRecord& record) {
  return Witness{record.trusted ? -number(record.host) : number(record.user)};
}

// Kish's effective size of a cluster.
double Testimony::weight() const {
  return finished / (1 + (likeness_of_own_tasks * (finished - 1)));
}

Evidence::Evidence(std::span<const TrackRecord> records, const std::set<VersionId>& versions,
                   TimePoint since, TimePoint until, const Filter& counts) {
  using enum TrackRecord::Fate;
  for (const TrackRecord& record : records) {
    if (!counts(record)) continue;
    for (const TrackRecord::Entry& task : record.tasks) {
      if (task.sent < since || task.sent >= until || !versions.contains(task.version)) continue;
      Testimony& testimony = testimonies_[witness_of(record)];
      if (task.fate != running) ++testimony.finished;
      if (task.fate == error || task.fate == invalid) ++testimony.failed;
      if (task.fate == valid) ++testimony.valid;
      if (task.fate == disputed) ++testimony.disputed;
    }
  }
}

Testimony Evidence::total() const {
  Testimony sum;
  for (const auto& [witness, one] : testimonies_)
    sum = {sum.finished + one.finished, sum.failed + one.failed, sum.valid + one.valid};
  return sum;
}

std::ptrdiff_t Evidence::witnesses_with(double Testimony::* tasks) const {
  return std::ranges::count_if(testimonies_,
                               [&](const auto& one) { return one.second.*tasks > 0; });
}

double Evidence::weight() const {
  double sum = 0;
  for (const auto& [witness, one] : testimonies_) sum += one.weight();
  return sum;
}

double Evidence::rate() const {
  double failed = 0;
  for (const auto& [witness, one] : testimonies_) failed += one.weight() * one.rate();
  return failed > 0 ? std::min(1.0, failed / weight()) : 0;
}

Evidence Evidence::without_worst_witness() const {
  Evidence rest = *this;
  const auto worst = std::ranges::max_element(rest.testimonies_, {}, [](const auto& one) {
    return one.second.weight() * one.second.rate();
  });
  if (worst != rest.testimonies_.end()) rest.testimonies_.erase(worst);
  return rest;
}

Evidence Evidence::with_disputes_lost() const {
  Evidence worst = *this;
  for (auto& [witness, one] : worst.testimonies_) one.failed += std::exchange(one.disputed, 0);
  return worst;
}

double Evidence::odds_of_being_worse_than(const Evidence& other) const {
  const double ours = rate();
  const double theirs = other.rate();
  if (ours <= theirs || other.weight() == 0) return 0;
  const double pooled = std::lerp(theirs, ours, weight() / (weight() + other.weight()));
  return (weight() * divergence(ours, pooled)) + (other.weight() * divergence(theirs, pooled));
}

}  // namespace allot::policy
