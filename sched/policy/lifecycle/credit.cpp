#include "policy/lifecycle/credit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "policy/estimates/speed.h"
#include "policy/hosts/quota.h"

namespace allot::policy {
namespace {

// A plain mean for the first `plain` samples, and an exponential one after.
struct Smoothing {
  double plain;
  double weight;
};
constexpr Smoothing for_hosts{20, 0.01};
constexpr Smoothing for_versions{100, 0.001};

// What a client claims until it has run its benchmarks, and what it is paid for meanwhile.
constexpr Flops unmeasured_speed{1e9};
constexpr Flops average_speed{4.3e9};

constexpr int streak_for_trust = 10;
constexpr double greatest_ratio = 10;
constexpr Seconds half_life = 7 * one_day;

template <class Rows>
auto* row_in(Rows& rows, const typename Rows::key_type& key) {
  const auto found = rows.find(key);
  return found == rows.end() ? nullptr : &found->second;
}

void add_sample(Average& average, double sample, Smoothing smoothing) {
  if (!std::isfinite(sample) || sample < 0) return;
  if (average.count > 0 && average.mean > 0)
    sample = std::min(sample, average.mean * greatest_ratio);
  const double deviation = sample - average.mean;
  if (++average.count < smoothing.plain) {
    average.mean += deviation / average.count;
    average.squares += deviation * (sample - average.mean);
    average.variance = average.squares / average.count;
  } else {
    average.mean += smoothing.weight * deviation;
    average.variance += smoothing.weight * ((deviation * deviation) - average.variance);
  }
}

void pay(Balance& balance, double credit, TimePoint started, TimePoint now) {
  const auto time = static_cast<double>(number(now));
  if (balance.updated == 0) {
    balance.daily = credit / (std::max<Seconds>(now - started, Seconds{1}) / one_day);
  } else {
    // The credit counts as earned evenly since the last payment.
    const Seconds gap{std::max(time - balance.updated, 1e-3)};
    const double faded = -std::expm1(-std::numbers::ln2 * (gap / half_life));
    balance.daily += faded * ((credit / (gap / one_day)) - balance.daily);
  }
  balance.total += credit;
  balance.updated = time;
}

struct CreditClaim {
  Fpops workunit;
  bool normalised = false;  // Both the host's and the version's efficiency are known.
};

CreditClaim claim_of(const Result& result, const AppTerms& app, const HostAppVersion& record,
                     const CreditRows::Version* version, Fpops expected) {
  const Flops speed = result.peak_speed == unmeasured_speed ? average_speed : result.peak_speed;
  const Fpops peak{result.elapsed.count() * speed.value};
  const bool host_known =
      record.pfc.count >= host_samples_needed && record.pfc.mean > 0 &&
      (!app.scales_trusted_hosts_only || record.consecutive_valid >= streak_for_trust);
  if (version == nullptr) return {host_known ? peak * (app.least_pfc / record.pfc.mean) : expected};

  const bool comparable =
      host_known && version->pfc.count >= version_samples_needed && version->pfc.mean > 0;
  const double host_scale =
      comparable ? std::min(greatest_ratio, version->pfc.mean / record.pfc.mean) : 1;
  return {peak * host_scale * (version->scale > 0 ? version->scale : 1),
          comparable && version->scale > 0};
}

void take_samples(const Workunit& workunit, const Result& result, HostAppVersion& record,
                  CreditRows::Version* version) {
  const double seconds_per_flop = result.elapsed.count() / workunit.estimate.value;
  if (const double pfc = seconds_per_flop * result.peak_speed.value; pfc >= 1e-4 && pfc <= 1e4) {
    add_sample(record.pfc, pfc, for_hosts);
    if (version != nullptr) add_sample(version->pfc, pfc, for_versions);
  }
  add_sample(record.seconds_per_flop, seconds_per_flop, for_hosts);
  add_sample(record.turnaround, Seconds(result.received - result.sent).count(), for_hosts);
}

// A mean in which a claim weighs the more, the nearer it is to what was expected.
Fpops blend(const std::vector<CreditClaim>& claims, Fpops expected) {
  const auto normalised = std::ranges::count(claims, true, &CreditClaim::normalised);
  Fpops sum;
  double weights = 0;
  for (const CreditClaim& claim : claims) {
    if (normalised > 1 && !claim.normalised) continue;
    const double distance = (0.1 * expected.value) + std::abs((claim.workunit - expected).value);
    const double weight = (claim.normalised ? 2 : 1) / std::max(distance, 1.0);
    sum += claim.workunit * weight;
    weights += weight;
  }
  return weights > 0 ? sum / weights : expected;
}

}  // namespace

double appraise(CreditRows& rows, const Workunit& workunit, const AppTerms& app,
                std::span<Result* const> valid, TimePoint now) {
  const Fpops expected = workunit.estimate * app.least_pfc;
  std::vector<CreditClaim> claims;
  for (Result* result : valid) {
    HostAppVersion* record = row_in(rows.host_versions, CreditRows::key(workunit, *result));
    CreditRows::Version* version = row_in(rows.versions, result->version);
    if (result->peak_speed.value <= 0 || result->peak_speed == unmeasured_speed)
      result->outlier = true;

    CreditClaim claim{expected};
    if (record != nullptr && result->peak_speed.value > 0) {
      claim = claim_of(*result, app, *record, version, expected);
    }
    if (workunit.bound.value > 0) claim.workunit = std::min(claim.workunit, workunit.bound);
    claims.push_back(claim);
    if (record != nullptr && !result->outlier) take_samples(workunit, *result, *record, version);
    if (version != nullptr)
      pay(version->credit, claim.workunit.value * credit_per_flop, result->sent, now);
  }
  return blend(claims, expected).value * credit_per_flop;
}

void note_valid(CreditRows& rows, const Workunit& workunit, const AppTerms& app,
                const Result& result, TimePoint now) {
  if (HostAppVersion* record = row_in(rows.host_versions, CreditRows::key(workunit, result))) {
    if (record->daily_quota > 0) ++record->daily_quota;
    // A result that nobody checked is no ground for more trust.
    if (workunit.target_nresults > 1 || !app.replicates_adaptively) ++record->consecutive_valid;
  }
  CreditRows::Host* host = row_in(rows.hosts, result.host);
  if (host == nullptr) return;
  const Seconds turnaround = result.received - result.sent;
  host->turnaround =
      host->turnaround > Seconds{} ? (0.7 * host->turnaround) + (0.3 * turnaround) : turnaround;
  pay(host->credit, result.credit, result.sent, now);

  CreditRows::User* user = row_in(rows.users, host->user);
  if (user == nullptr) return;
  pay(user->credit, result.credit, result.sent, now);
  if (Balance* team = row_in(rows.teams, user->team)) pay(*team, result.credit, result.sent, now);
}

void note_invalid(CreditRows& rows, const Workunit& workunit, const Result& result,
                  int full_quota) {
  if (HostAppVersion* record = row_in(rows.host_versions, CreditRows::key(workunit, result))) {
    record->consecutive_valid = 0;
    if (record->daily_quota > full_quota) --record->daily_quota;
  }
}

void note_timeout(CreditRows& rows, const Workunit& workunit, const Result& result,
                  int full_quota) {
  HostAppVersion* record = row_in(rows.host_versions, CreditRows::key(workunit, result));
  if (record == nullptr) return;
  add_sample(record->turnaround, workunit.delay_bound.count(), for_hosts);
  note_error(*record, full_quota);
}

}  // namespace allot::policy
