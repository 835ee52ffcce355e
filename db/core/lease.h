// Letting one session at a time do a piece of work.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "db/core/connection.h"

namespace allot::db {

// Held by one session of a project at a time. The server frees it if that session dies.
// In a Galera cluster each node has its own.
class NamedLock {
 public:
  NamedLock(Connection& connection, std::string_view name, Seconds timeout);
  NamedLock(const NamedLock&) = delete;
  NamedLock& operator=(const NamedLock&) = delete;
  ~NamedLock();

  explicit operator bool() const { return held_; }

 private:
  Connection& connection_;
  Sql name_;
  bool held_;
};

// The right of this session's node, among those of a Galera cluster. It passes on half a minute
// after it was last asked for. Without a cluster it is always held.
class NodeLease {
 public:
  NodeLease(Connection& connection, std::string name)
      : connection_(connection), name_(std::move(name)) {}

  // Takes or renews it, if that is due. Once refused, it stays so. Never throws, and must not be
  // called inside a transaction.
  [[nodiscard]] bool hold();

 private:
  Connection& connection_;
  std::string name_;
  std::chrono::steady_clock::time_point renew_at_;
  bool refused_ = false;
};

// Makes the transaction collide with those on other nodes of a cluster that give the same name.
void exclude_other_nodes(Connection& connection, std::string_view name);

// Has the server roll back this session's transaction if it falls silent for that long, as when our
// machine freezes. MySQL cannot do that.
void limit_silence(Connection& connection, Seconds longest);

}  // namespace allot::db
