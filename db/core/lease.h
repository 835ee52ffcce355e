// Letting one session at a time do a piece of work.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "db/core/connection.h"

namespace allot::db {

// The right to a piece of work, which one session has at a time. The database takes it back when
// that session dies.
class Lease {
 public:
  // Waits that long for its present holder.
  Lease(Connection& connection, std::string_view name, Seconds timeout = {});
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  // Whether it is ours among the sessions of this database server. That is enough for work that
  // commits at once, since a Galera cluster refuses the second of two such commits.
  explicit operator bool() const { return locked_; }

  // Whether it is ours among all the nodes of a cluster too. For each sort of `work`, one node at a
  // time can say so, and passes that on half a minute after it last asked. So long work must keep
  // asking. Once refused, it stays so. Never throws, and must not be called inside a transaction.
  [[nodiscard]] bool hold(std::string_view work);

 private:
  Connection& connection_;
  Sql name_;
  bool locked_;
  bool refused_ = false;
  std::chrono::steady_clock::time_point renew_at_;
};

// Makes the transaction collide with those on other nodes of a cluster that give the same name.
void exclude_other_nodes(Connection& connection, std::string_view name);

// Has the server roll back this session's transaction if it falls silent for that long, as when our
// machine freezes. MySQL cannot do that.
void limit_silence(Connection& connection, Seconds longest);

}  // namespace allot::db
