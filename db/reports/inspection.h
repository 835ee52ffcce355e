// What the status page, `allot check` and `allot explain` read from the stock tables. It takes no
// locks.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

struct QueueDepth {
  std::string app;
  bool deprecated = false;
  std::int64_t unsent = 0;
  std::int64_t in_progress = 0;
};

// For every app. It reads the index entry of each result that it counts.
[[nodiscard]] std::map<AppId, QueueDepth> queue_depths(Connection& connection);

struct HostProfile {
  HostId id{};
  std::string name;
  UserId user{};
  std::string owner;
  TimePoint last_contact;
  std::string system;
  std::string cpu_model;
  int cpus = 0;
  int gpus = 0;
  Flops cpu_speed;
  Bytes memory;
  Bytes disk_free;
  double availability = 0;
  bool banned = false;
  bool drained = false;
};

[[nodiscard]] std::optional<HostProfile> host_profile(Connection& connection, HostId host);

[[nodiscard]] std::map<HostId, int> cpus_of_hosts(Connection& connection,
                                                  const std::set<HostId>& hosts);

// Empty if the host has no owner.
[[nodiscard]] std::string owner_key(Connection& connection, HostId host);

struct ResultState {
  std::string name;
  ServerState state{};
  Outcome outcome{};
  HostId host{};
  bool suspended = false;
};

struct JobState {
  WorkunitId id{};
  std::string name;
  AppId app{};
  bool assigned = false;  // The transitioner makes no copies of it.
  bool has_canonical_result = false;
  std::vector<ResultState> copies;
};

// By the name of the job or of a copy, or else by the job's id.
[[nodiscard]] std::optional<JobState> job_state(Connection& connection, std::string_view name);

[[nodiscard]] std::string job_name(Connection& connection, WorkunitId job);
[[nodiscard]] int batch_of_job(Connection& connection, WorkunitId job);

// The unsent results of its app that have a higher priority, or the same and an older job.
[[nodiscard]] std::int64_t copies_ahead_of(Connection& connection, const SendableResult& job);

}  // namespace allot::db
