// Finding hosts, and what they have done.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/health.h"

namespace allot::db {

// A host must meet all that is set.
struct HostSearch {
  std::string name;  // A part of it, in any case.
  UserId user{};
  std::optional<std::set<HostId>> ids;
  Failing failing = Failing::no;  // These two go by the last look. At least this.
  bool silent = false;
  TimePoint seen_since;
  HostId after{};
  std::size_t most = 1000;
};

struct HostLine {
  HostId id{};
  std::string name;
  UserId user{};
  std::string owner;
  TimePoint last_contact;
  bool blocked = false;
  bool drained = false;
};

// In the order of their ids. Merged hosts are left out.
[[nodiscard]] std::vector<HostLine> find_hosts(Connection& connection, const HostSearch& search);
[[nodiscard]] std::int64_t count_hosts(Connection& connection, const HostSearch& search);

// Up to `most` of each host's newest, or all for 0. The one that was reported last comes first.
[[nodiscard]] std::map<HostId, std::vector<PastTask>> tasks_of_hosts(
    Connection& connection, const std::vector<HostId>& hosts, std::size_t most);

struct Ailment {
  Failing failing = Failing::no;
  bool silent = false;

  friend bool operator==(const Ailment&, const Ailment&) = default;
};

// Writes only what has changed.
void store_ailments(Connection& connection, const std::map<HostId, Ailment>& hosts);

}  // namespace allot::db
