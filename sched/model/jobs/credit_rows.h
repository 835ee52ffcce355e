// Credit and statistics, as the life cycle changes them.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "model/hosts/host_app_version.h"
#include "model/jobs/workunit.h"

namespace allot {

struct Balance {
  double total = 0;
  double daily = 0;
  double updated = 0;  // In seconds of Unix time.

  friend bool operator==(const Balance&, const Balance&) = default;
};

// The rows that a judged or overdue result changes. One that no longer exists is absent.
struct CreditRows {
  struct Host {
    Balance credit;
    UserId user{};
    Seconds turnaround{};
    friend bool operator==(const Host&, const Host&) = default;
  };
  struct User {
    Balance credit;
    std::int64_t team = 0;
    friend bool operator==(const User&, const User&) = default;
  };
  struct Version {
    Balance credit;
    Average pfc;
    double scale = 0;
    friend bool operator==(const Version&, const Version&) = default;
  };
  using HostVersionKey = std::pair<HostId, VersionId>;

  static HostVersionKey key(const Workunit& workunit, const Result& result) {
    return {result.host, host_version_key(workunit.app, result.version)};
  }

  std::map<HostId, Host> hosts;
  std::map<UserId, User> users;
  std::map<std::int64_t, Balance> teams;
  std::map<VersionId, Version> versions;
  std::map<HostVersionKey, HostAppVersion> host_versions;
};

}  // namespace allot
