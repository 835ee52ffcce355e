// Running the job life cycle inside the server.
#pragma once

#include <stop_token>

#include "db/core/database.h"
#include "rpc/handler.h"

namespace allot::daemons {

// Has its own connection, so that a project's slow script holds up no request. Never throws.
class Worker {
 public:
  explicit Worker(rpc::Handler& scheduler) : scheduler_(scheduler) {}

  // Returns whether there may be more to do at once.
  bool step(const std::stop_token& stop = {});

  void run(const std::stop_token& stop);

 private:
  rpc::Handler& scheduler_;
  db::Database database_;
  bool failing_ = false;
};

}  // namespace allot::daemons
