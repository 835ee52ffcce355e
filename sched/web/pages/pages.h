#pragma once

#include <mutex>

#include "base/http.h"
#include "config/project.h"
#include "db/core/database.h"
#include "observe/recorder.h"

namespace allot::web {

// What a GET can fetch under the scheduler's address, and who may. Thread-safe.
class Pages {
 public:
  explicit Pages(observe::Recorder& recorder) : recorder_(recorder) {}

  // `project` is null if its files could never be read.
  [[nodiscard]] http::Response get(const http::Exchange& exchange, const config::Project* project,
                                   bool stopped);

 private:
  [[nodiscard]] http::Response route(const http::Exchange& exchange, const config::Project* project,
                                     bool stopped);
  [[nodiscard]] http::Response health(const config::Project& project);
  [[nodiscard]] http::Response owner_log(const config::Project& project, const http::Form& query);
  [[nodiscard]] http::Response metrics(const config::Project& project);
  [[nodiscard]] http::Response status(const config::Project& project, const http::Form& query,
                                      bool stopped);

  // For the pages that anybody may ask for, which so cannot use up the database's connections.
  template <class Use>
  auto with_public_connection(const config::Project& project, const Use& use);

  observe::Recorder& recorder_;
  std::mutex public_mutex_;
  db::Database public_database_;
};

}  // namespace allot::web
