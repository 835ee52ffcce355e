// Every limit on the number of tasks, with what counts against it.
#pragma once

#include <map>
#include <utility>

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// The tightest of several limits.
struct Room {
  double tasks = 1e9;
  Refusal limit;

  [[nodiscard]] Verdict verdict() const { return tasks >= 1 ? Verdict{} : limit; }
};

// Tasks that the database has on the host count whether or not the host lists them, and so do
// listed tasks that the database has given up.
class Limits {
 public:
  // Tasks that are added are counted in `standings`.
  Limits(const Snapshot& snapshot, HostAppVersions& host_versions, int sent_to_account = 0);

  [[nodiscard]] Room room_in_reply() const;
  [[nodiscard]] Room room_on(Resource resource) const;
  [[nodiscard]] Room room_for(const Candidate& candidate) const;

  [[nodiscard]] int in_progress_on(Resource resource) const;
  [[nodiscard]] int in_progress(const Candidate& candidate) const;

  void add(const Task& task, const Candidate& candidate);

 private:
  struct Count {
    int total = 0;
    std::map<Resource, int> on;
  };

  void count(AppId app, Resource resource);
  void count_listed(const ListedTask& task);
  void apply(const InProgressLimits& limits, const Count& count, Resource resource,
             Room& room) const;

  const Snapshot& snapshot_;
  HostAppVersions& host_versions_;
  double reply_limit_ = 0;
  int in_reply_ = 0;
  int in_account_;
  Count all_;
  std::map<AppId, Count> by_app_;
  std::map<VersionId, int> by_version_;
};

}  // namespace allot::policy
