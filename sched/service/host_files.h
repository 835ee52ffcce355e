#pragma once

#include <cstdint>
#include <string>

#include "db/connection.h"
#include "model/reply.h"
#include "policy/situation.h"
#include "policy/sticky_files.h"
#include "service/call.h"

namespace allot::service {

// What one request's sticky files do to its decision, and what becomes of them.
class HostFiles {
 public:
  explicit HostFiles(const Call& call);

  // Before the decision: tells policy which files attract jobs.
  void offer(db::Connection& connection, const QueueRules& rules, policy::Situation& situation);

  // After it: releases files, and asks the work generator for more where they have run dry.
  void settle(db::Connection& connection, const policy::Situation& situation, Reply& reply) const;

 private:
  void tend_dry_files(db::Connection& connection, const Locality& locality, Reply& reply) const;

  std::uint64_t seed_;
  policy::StickyFiles files_;
  std::string suggested_;
};

}  // namespace allot::service
