// How far a batch has got and how fast it moves, quickly whatever its size.
#pragma once

#include <optional>
#include <string>

#include "db/batches/outcomes.h"

namespace allot::db {

struct BatchOverview : BatchProgress {
  std::int64_t running = 0;  // Jobs without a canonical result that have a task on some host.
  std::optional<std::string> pause;  // Its reason.
  double rate = 0;                   // Jobs that have lately been done or failed, in a second.
  Seconds tail{};                    // As its outlook has it.
  std::int64_t purged = 0;           // Those of the ended jobs that Allot has purged.

  [[nodiscard]] std::int64_t waiting() const {
    return std::max<std::int64_t>(0, jobs - ended() - running);
  }

  // Nothing while that cannot be told.
  [[nodiscard]] std::optional<Seconds> time_left() const;
};

// With `own_life_cycle` the outcomes of a large batch are counted as they have been noted, which is
// a moment after they are settled.
[[nodiscard]] BatchOverview batch_overview(Connection& connection, int batch, bool own_life_cycle,
                                           TimePoint now);

// Tells the batch from any other that has had its name, here or in another project.
[[nodiscard]] std::string identity_of_batch(Connection& connection, int batch);

// The jobs that were done or had failed in each of about so many steps, by the step's start.
struct Endings {
  TimePoint start;
  std::chrono::seconds step{};
  std::vector<double> counts;
};

[[nodiscard]] Endings endings_over_time(Connection& connection, int batch, bool has_ended,
                                        int steps, TimePoint now);

}  // namespace allot::db
