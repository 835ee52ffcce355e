#include "policy/random.h"

#include <algorithm>
#include <cmath>

#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

namespace allot::policy {

double draw_fraction(Rng& rng) { return boost::random::uniform_01<double>()(rng); }

bool happens(double probability, Rng& rng) { return draw_fraction(rng) < probability; }

double random_factor(double spread, int samples, double draw) {
  return std::clamp(std::exp(spread * draw / std::max(1, samples)), 0.1, 10.0);
}

double random_factor(double spread, int samples, Rng& rng) {
  return random_factor(spread, samples, boost::random::normal_distribution<double>()(rng));
}

}  // namespace allot::policy
