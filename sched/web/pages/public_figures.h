#pragma once

#include <chrono>
#include <mutex>

#include <nlohmann/json.hpp>

#include "config/project.h"
#include "db/core/database.h"

namespace allot::web {

// How far the work is, for anybody to see. However many ask, the database is read once in a while,
// and only the one who reads it waits for it. Thread-safe.
class PublicFigures {
 public:
  // Null while the database cannot be read.
  [[nodiscard]] nlohmann::json of(const config::Project& project);

 private:
  std::mutex mutex_;
  nlohmann::json figures_;
  std::chrono::steady_clock::time_point stale_at_;
  db::SharedDatabase database_;
};

}  // namespace allot::web
