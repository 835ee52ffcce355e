#pragma once

#include <boost/random/mersenne_twister.hpp>

namespace allot::policy {

// Boost's generators and distributions give the same numbers on every platform, so a seed replays
// a decision anywhere.
using Rng = boost::random::mt19937_64;

// From 0 up to 1.
[[nodiscard]] double draw_fraction(Rng& rng);

[[nodiscard]] bool happens(double probability, Rng& rng);

// The factor that lets a version with few samples beat one that looks a little faster. It is
// log-normal, so it is as likely to halve as to double and can never reach zero, and it is held
// within 0.1 to 10. `draw` is a standard normal number.
[[nodiscard]] double random_factor(double spread, int samples, double draw);
[[nodiscard]] double random_factor(double spread, int samples, Rng& rng);

}  // namespace allot::policy
