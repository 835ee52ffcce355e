// When a simulated host is on. Times are counted from the start of the run.
#pragma once

#include <vector>

#include "policy/random.h"
#include "simulator/scenario.h"

namespace allot::simulator {

class Schedule {
 public:
  struct Period {
    Seconds from{};
    Seconds to{};
    Seconds on_before{};  // In all earlier periods.
  };

  Schedule(const HostSpec& spec, Seconds length, policy::Rng& rng);

  // It is on only between these two.
  void confine(Seconds joins, Seconds leaves);

  [[nodiscard]] bool is_on(Seconds age) const;
  [[nodiscard]] Seconds on_until(Seconds age) const;

  // When it has been on for that long. Infinite if it never has.
  [[nodiscard]] Seconds age_after(Seconds on_time) const;

  [[nodiscard]] const std::vector<Period>& periods() const { return periods_; }

 private:
  void add(Seconds from, Seconds to);

  std::vector<Period> periods_;
};

}  // namespace allot::simulator
