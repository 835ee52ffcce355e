// The client's look ahead over one resource, from which it decides what is urgent and what to ask
// for.
#pragma once

#include <span>

#include "model/hosts/request.h"
#include "model/units.h"

namespace allot::simulator {

// A task on one instance. Times are wall-clock, counted from now.
struct Queued {
  bool ours = true;  // If not, it is another project's, and has time to spare.
  Seconds remaining{};
  Seconds due{};  // The deadline, less the client's minimum buffer.
  bool endangered = false;
};

struct Forecast {
  Seconds saturated{};  // Until the first instance has nothing to do.
  Demand demand;        // What would fill the buffer.
};

// Marks those of our tasks that would be late if each project ran its own in order, at its share.
[[nodiscard]] Forecast look_ahead(std::span<Queued> tasks, int instances, double share,
                                  Seconds buffer);

}  // namespace allot::simulator
