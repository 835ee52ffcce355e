// Why a batch's unfinished jobs wait, and what would move them.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/batches/batches.h"

namespace allot::diagnose {

struct Holdup {
  std::string reason;  // For programs: one of our words, or the name of a refusal's reason.
  std::string why;
  std::string cure;  // Empty if waiting is all that is needed.
  HostId host{};     // For jobs that run on one.
  std::int64_t jobs = 0;
  std::string example;
};

struct Effort {
  std::size_t hosts = 0;    // One job of each sort is offered to so many of those that called last.
  std::size_t sorts = 40;   // Beyond these, only jobs of different buckets are told apart.
  bool reads_all = true;    // Or only the first few hundred jobs.
  bool names_hosts = true;  // What a volunteer calls a computer is for the admin alone.
};

// The largest group first.
[[nodiscard]] std::vector<Holdup> holdups_of(db::Connection& connection,
                                             const config::Project& project, const db::Batch& batch,
                                             const Effort& effort);

// For jobs that every host refuses for the reason of that name.
[[nodiscard]] std::string cure_for_refusal(std::string_view reason, std::string_view batch,
                                           std::string_view app, std::string_view job);

}  // namespace allot::diagnose
