#pragma once

#include <cstdint>
#include <string>

#include "context/request_context.h"
#include "db/core/connection.h"
#include "db/stock/filesets.h"
#include "model/hosts/reply.h"
#include "policy/dispatch/sticky_files.h"
#include "policy/snapshot.h"

namespace allot::rpc {

// What one request's sticky files do to its decision, and what becomes of them.
class HostFiles {
 public:
  explicit HostFiles(const RequestContext& call);

  // Before the decision: tells policy which files attract jobs.
  void offer(db::Connection& connection, const QueueRules& rules, policy::Snapshot& snapshot);

  // After it: releases files, and finds those that have run dry.
  void settle(db::Connection& connection, const policy::Snapshot& snapshot, Reply& reply);

  // Asks the work generator for more jobs for those.
  void store(db::Connection& connection) const { db::ask_for_more_work(connection, dry_); }

 private:
  void tend_dry_files(db::Connection& connection, const Locality& locality, Reply& reply);

  std::uint64_t seed_;
  policy::StickyFiles files_;
  std::string suggested_;
  db::Triggers dry_;
};

}  // namespace allot::rpc
