#pragma once

#include "base/clock.h"
#include "daemons/runner.h"
#include "web/router.h"

namespace allot::server {

// One server of one project, whatever brings it its requests.
struct Instance {
  Instance(const fs::path& directory, rpc::Lifetime lifetime, int threads = 1,
           WallClock clock = current_time, std::uint64_t seed = rpc::random_seed())
      : project(directory),
        runner(project, recorder),
        scheduler(project, recorder, lifetime, std::move(clock), seed),
        router(project, recorder, scheduler, threads) {}

  ProjectContext project;
  observe::Recorder recorder;
  daemons::Runner runner;
  rpc::Handler scheduler;
  web::Router router;
};

}  // namespace allot::server
