#include "benchmark/disturbance.h"

#include <thread>

#include <fmt/format.h>

namespace allot::benchmark {

Disturbance::Disturbance(Testbed& testbed, Server& server, const std::string& kind)
    : connection_(testbed.project().options.database) {
  fleet::Computer computer = testbed.computers().front();
  if (kind == "giant") {
    for (int i = 0; i < 20'000; ++i) computer.finished.push_back({fmt::format("finished_{}_0", i)});
    for (int i = 0; i < 50'000; ++i) computer.tasks.push_back(fmt::format("held_{}_0", i));
  } else {
    lock_.emplace(connection_);
    const std::int64_t id = kind == "host" ? computer.id : 1;
    connection_.each(
        db::Sql("SELECT id FROM {} WHERE id = {} FOR UPDATE", db::Sql::trusted(kind), id),
        [](db::Row&) {});
    if (kind == "user") computer.id = 0;  // Only a host that is new needs its user's row.
  }
  calling_ = std::async(std::launch::async, [this, &server, request = computer.request()] {
    for (; !over_; std::this_thread::sleep_for(std::chrono::seconds{1}))
      (void)server.answer(request);
  });
}

Disturbance::~Disturbance() {
  over_ = true;
  lock_.reset();
  calling_.wait();
}

}  // namespace allot::benchmark
