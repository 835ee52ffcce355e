#include "simulator/uptime.h"

#include <algorithm>
#include <utility>

#include <boost/random/lognormal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <boost/random/weibull_distribution.hpp>

namespace allot::simulator {
namespace {

constexpr Seconds an_hour = one_day / 24;
constexpr Seconds morning = 8 * an_hour;
constexpr Seconds evening = 20 * an_hour;

}  // namespace

Schedule::Schedule(const HostSpec& spec, Seconds length, policy::Rng& rng) {
  boost::random::uniform_01<> uniform;
  if (spec.periods) {
    const boost::random::weibull_distribution<> on(spec.periods->on_shape, spec.periods->on_scale);
    boost::random::lognormal_distribution<> off(spec.periods->off_mu, spec.periods->off_sigma);
    // It has been going for long, so that the run does not begin with every host on.
    for (Seconds at = -100 * one_day; at < length; at += an_hour * off(rng)) {
      const Seconds from = std::exchange(at, at + an_hour * on(rng));
      add(from, at);
    }
    return;
  }
  const Seconds switched_on = -one_day * uniform(rng);
  for (Seconds day = -one_day; day < length + one_day; day += one_day) {
    if (spec.nights_off > 0) {
      add(day + morning, day + (uniform(rng) < spec.nights_off ? evening : morning + one_day));
    } else {
      add(day + switched_on, day + switched_on + (one_day * spec.availability));
    }
  }
}

void Schedule::add(Seconds from, Seconds to) {
  from = std::max(from, Seconds{});
  if (to > from) periods_.push_back({from, to, on_until(from)});
}

void Schedule::confine(Seconds joins, Seconds leaves) {
  for (const Period& period : std::exchange(periods_, {}))
    add(std::max(period.from, joins), std::min(period.to, leaves));
}

bool Schedule::is_on(Seconds age) const {
  const auto next = std::ranges::upper_bound(periods_, age, {}, &Period::from);
  return next != periods_.begin() && age < std::prev(next)->to;
}

Seconds Schedule::on_until(Seconds age) const {
  const auto next = std::ranges::upper_bound(periods_, age, {}, &Period::from);
  if (next == periods_.begin()) return {};
  const Period& period = *std::prev(next);
  return period.on_before + std::min(age, period.to) - period.from;
}

Seconds Schedule::age_after(Seconds on_time) const {
  const auto next = std::ranges::lower_bound(periods_, on_time, {}, &Period::on_before);
  if (next == periods_.begin()) return periods_.empty() ? Seconds::max() : periods_.front().from;
  const Period& period = *std::prev(next);
  const Seconds age = period.from + on_time - period.on_before;
  return age <= period.to ? age : Seconds::max();
}

}  // namespace allot::simulator
