#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "config/project.h"
#include "model/hosts/reply.h"
#include "model/hosts/request.h"
#include "policy/hosts/reports.h"

namespace allot {

enum class Status : std::uint8_t { failed, unknown_key, banned, served, busy, too_many_hosts };

// How a request was matched to its host row.
enum class Match : std::uint8_t { id, merged, cpid, description, created };

// What the database did with a request. Unless it is `failed` or `busy`, it has been committed.
struct Answer {
  Status status = Status::failed;
  std::string error;
  Match match = Match::id;
  bool detached = false;
  policy::Intake intake;
  ComputingPreferences computing;
  std::vector<WeakCard> weak_cards;
  std::shared_ptr<const Catalog> catalog;  // The plan points into it.
  Reply reply;                             // Still without its messages and extras.
  TimePoint time;
  bool weak_key = false;
  std::size_t lost_claims = 0;        // The first answer of a group has those of all.
  std::vector<std::string> warnings;  // For the admin.
};

struct RequestContext {
  const Request& request;
  std::string peer_address;
  std::shared_ptr<const config::Project> project;
  std::uint64_t seed = 0;
  Answer answer;

  // No attempt to serve it begins after this.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();

  [[nodiscard]] bool is_overdue() const { return std::chrono::steady_clock::now() > deadline; }
  void give_up() { answer = {.status = Status::busy, .error = "it has waited too long"}; }
};

}  // namespace allot
