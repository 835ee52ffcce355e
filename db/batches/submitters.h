// The accounts that may submit from elsewhere, and the disk space that their batches take.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "db/batches/batches.h"

namespace allot::db {

inline constexpr double usual_disk_quota = 20.0 * (1U << 30U);

// An account with a row in the stock table `user_submit`.
struct Submitter {
  UserId id{};
  std::string email;
  std::string key;
  bool all_apps = false;
  std::set<AppId> apps;
  std::int64_t most_unfinished_jobs = 0;  // 0 for no limit.
  double disk_quota = usual_disk_quota;
  std::string secret;

  [[nodiscard]] bool may_use(AppId app) const { return all_apps || apps.contains(app); }
};

[[nodiscard]] std::vector<Submitter> load_submitters(Connection& connection);

// Without apps, the first allows all and the second ends the right to submit.
void allow_submitter(Connection& connection, UserId user, const std::vector<AppId>& apps);
void deny_submitter(Connection& connection, UserId user, const std::vector<AppId>& apps);

void set_disk_quota(Connection& connection, UserId user, double bytes);

// In bytes. A shared input counts once, however many of the user's batches have it.
[[nodiscard]] double disk_use(Connection& connection, UserId user);

struct BatchUse {
  double own = 0;
  std::map<std::string, double> shared_files;
};

void add_disk_use(Connection& connection, UserId user, int batch, const BatchUse& use);

// For answers that `allot_job` is about to forget. It does nothing for a batch of the admin's.
void keep_answers_counted(Connection& connection, int batch, std::span<const WorkunitId> jobs);

[[nodiscard]] std::int64_t unfinished_jobs_of(Connection& connection, UserId user);

// Those of the user's batches that count against the quota, and have not ended.
[[nodiscard]] std::vector<int> running_batches_of(Connection& connection, UserId user);

}  // namespace allot::db
