// What one party can do to the others' requests.
#pragma once

#include <atomic>
#include <future>
#include <string>

#include "benchmark/server.h"
#include "benchmark/testbed.h"

namespace allot::benchmark {

// Lasts as long as the object. `kind` is "host", "user" or "app_version", to keep that table's
// first row locked while the first computer keeps calling, or "giant", for one request after
// another with nearly as many reports and tasks as are allowed.
class Disturbance {
 public:
  Disturbance(Testbed& testbed, Server& server, const std::string& kind);
  Disturbance(const Disturbance&) = delete;
  Disturbance& operator=(const Disturbance&) = delete;
  ~Disturbance();

 private:
  db::Connection connection_;
  std::optional<db::Transaction> lock_;
  std::atomic<bool> over_ = false;
  std::future<void> calling_;
};

}  // namespace allot::benchmark
