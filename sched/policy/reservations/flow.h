#pragma once

#include <cstddef>
#include <vector>

namespace allot::policy {

struct Consumer {
  double need = 0;
  std::vector<std::size_t> pools;  // Those that it may draw on.
};

// How much the consumers still lack when the pools are shared out as well as they can be.
[[nodiscard]] double unmet_need(std::vector<double> pools, const std::vector<Consumer>& consumers);

}  // namespace allot::policy
