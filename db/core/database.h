#pragma once

#include <memory>
#include <mutex>

#include "db/core/connection.h"

namespace allot::db {

// A connection that is opened when it is needed, with our tables up to date.
class Database {
 public:
  // Connects again if either argument has changed. Throws Error.
  [[nodiscard]] Connection& open(const DatabaseLogin& login, Seconds timeout = Seconds{30});

  void close() { connection_.reset(); }
  [[nodiscard]] bool is_open() const { return connection_ != nullptr; }
  [[nodiscard]] bool is_clustered() const { return connection_ && connection_->is_clustered(); }
  [[nodiscard]] bool has_host_misc() const { return has_host_misc_; }

 private:
  std::unique_ptr<Connection> connection_;
  DatabaseLogin login_;
  Seconds timeout_{};
  bool has_host_misc_ = false;
};

// One connection that threads use in turn.
class SharedDatabase {
 public:
  // Returns what `action` does. A kept connection may have died of old age, so it may run twice.
  template <class Action>
  auto use(const DatabaseLogin& login, Seconds timeout, const Action& action) {
    const std::scoped_lock lock(mutex_);
    for (bool was_open = database_.is_open();; was_open = false) {
      try {
        return action(database_.open(login, timeout));
      } catch (const Error&) {
        database_.close();
        if (!was_open) throw;
      }
    }
  }

 private:
  std::mutex mutex_;
  Database database_;
};

}  // namespace allot::db
