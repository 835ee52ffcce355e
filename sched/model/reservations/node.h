// A dedicated host, and all that it has promised.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/reservations/dedicated_hosts.h"

namespace allot {

// An unfinished task on the host. A suspended one lends its CPUs and keeps its memory.
struct Claim {
  // These numbers are stored. A promised task has been sent, and the host has yet to list it.
  enum class State : std::uint8_t { promised = 0, running = 1, suspended = 2, aborted = 3 };

  ResultId result{};
  std::string name;
  Credentials credentials;
  std::int64_t priority = 0;
  Instances cpus;
  Bytes memory;
  State state = State::promised;
  bool can_yield = false;  // It runs on CPUs alone.
  bool borrower = false;   // It runs on the CPUs of a suspended task.
  int preemptions = 0;     // That its job has suffered.
  Seconds ran{};           // These two are as of the node's `seen`.
  Seconds remaining{};
  Seconds allowed{};  // It is aborted once it has run for this long. Zero is for ever.

  [[nodiscard]] bool is_active() const {
    return state == State::promised || state == State::running;
  }
  [[nodiscard]] bool is_suspended() const { return state == State::suspended; }

  friend bool operator==(const Claim&, const Claim&) = default;
};

// The part of one occurrence that lies on the host.
struct Hold {
  std::string reservation;
  TimePoint start;
  TimePoint end;
  int tasks = 0;
  Instances cpus;
  Bytes memory;
  int awaited = 0;  // Of its tasks. Jobs that it does not admit have yet to leave them.

  [[nodiscard]] int held() const { return tasks - awaited; }
  [[nodiscard]] bool covers(TimePoint time) const { return start <= time && time < end; }

  friend bool operator==(const Hold&, const Hold&) = default;
};

struct Node {
  HostId host{};
  Instances cpus;  // These two are what its preferences allow.
  Bytes memory;
  TimePoint seen;
  ResultId offered_up_to{};  // At its last poll. No later result has been offered to it.
  std::vector<Claim> claims;
  std::vector<Hold> holds;

  [[nodiscard]] bool is_live(const DedicatedHosts& dedicated_hosts, TimePoint now) const {
    return dedicated_hosts.hosts.contains(host) && now - seen <= dedicated_hosts.longest_silence();
  }
  [[nodiscard]] bool has_suspended() const {
    return std::ranges::any_of(claims, &Claim::is_suspended);
  }
  [[nodiscard]] Instances idle_cpus() const {
    Instances idle = cpus;
    for (const Claim& claim : claims) idle -= claim.is_active() ? claim.cpus : Instances{};
    return idle;
  }
};

// What one poll does to a task that the host already has.
struct Move {
  enum class Sort : std::uint8_t { suspended, resumed, requeued, overran };

  Sort sort{};
  ResultId result{};
};

}  // namespace allot
