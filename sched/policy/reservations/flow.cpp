#include "policy/reservations/flow.h"

#include <algorithm>

namespace allot::policy {
namespace {

constexpr double nothing_left = 1e-9;

// A maximum flow, by augmenting paths.
class Apportioner {
 public:
  Apportioner(std::vector<double> pools, const std::vector<Consumer>& consumers)
      : consumers_(consumers),
        left_(std::move(pools)),
        drawn_(left_.size(), std::vector<double>(consumers.size())) {}

  // Returns what it could not get.
  double satisfy(std::size_t consumer) {
    double need = consumers_[consumer].need;
    while (need > nothing_left) {
      visited_.assign(left_.size(), false);
      const double got = draw(consumer, need);
      if (got <= nothing_left) break;
      need -= got;
    }
    return need;
  }

 private:
  // From a pool that has some left, or that another consumer can be moved out of.
  // NOLINTNEXTLINE(misc-no-recursion): each level visits a new pool.
  double draw(std::size_t consumer, double most) {
    for (const std::size_t pool : consumers_[consumer].pools) {
      if (visited_[pool]) continue;
      visited_[pool] = true;
      double got = std::min(most, left_[pool]);
      if (got > nothing_left) left_[pool] -= got;
      for (std::size_t other = 0; got <= nothing_left && other < consumers_.size(); ++other) {
        if (drawn_[pool][other] <= nothing_left) continue;
        got = draw(other, std::min(most, drawn_[pool][other]));
        drawn_[pool][other] -= got;
      }
      if (got <= nothing_left) continue;
      drawn_[pool][consumer] += got;
      return got;
    }
    return 0;
  }

  const std::vector<Consumer>& consumers_;
  std::vector<double> left_;
  std::vector<std::vector<double>> drawn_;  // By pool, then consumer.
  std::vector<bool> visited_;
};

}  // namespace

double unmet_need(std::vector<double> pools, const std::vector<Consumer>& consumers) {
  Apportioner apportioner(std::move(pools), consumers);
  double unmet = 0;
  for (std::size_t consumer = 0; consumer < consumers.size(); ++consumer)
    unmet += apportioner.satisfy(consumer);
  return unmet;
}

}  // namespace allot::policy
