// Running the job life cycle inside the server.
#pragma once

#include <stop_token>

#include "service/database.h"
#include "service/scheduler.h"

namespace allot::server {

// Has its own connection, so that a project's slow script holds up no request. Never throws.
class Worker {
 public:
  explicit Worker(service::Scheduler& scheduler) : scheduler_(scheduler) {}

  // Returns whether there may be more to do at once.
  bool step(const std::stop_token& stop = {});

  void run(const std::stop_token& stop);

 private:
  service::Scheduler& scheduler_;
  service::Database database_;
  bool failing_ = false;
};

}  // namespace allot::server
