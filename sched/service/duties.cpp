#include "service/duties.h"

#include <array>

#include "db/catalog.h"
#include "db/queue.h"
#include "db/runtimes.h"
#include "db/schema.h"

namespace allot::service {

void run_duties(db::Connection& connection, TimePoint now) {
  struct Duty {
    std::string_view name;
    Seconds period;
    void (*step)(db::Connection&);
  };
  static constexpr std::array duties{Duty{"reconcile_queue", Seconds{5}, db::reconcile_queue},
                                     Duty{"sweep_runtimes", Seconds{5}, db::sweep_runtimes},
                                     Duty{"survey_cpus", Seconds{3600}, db::survey_cpu_speeds}};
  for (const Duty& duty : duties) {
    if (db::take_turn(connection, duty.name, now, duty.period)) duty.step(connection);
  }
}

}  // namespace allot::service
