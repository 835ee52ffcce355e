// The versions that could run a job on this host, the most promising first.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "model/plan.h"
#include "policy/random.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Whether all its copies must use the version of the first. A recall of that version frees it.
[[nodiscard]] bool is_tied_to_a_version(const SendableResult& job, const App& app);

// Each version is assessed, and its random factor drawn, once for a request and only when a job
// calls for it. Whether a version is usable is settled before the draw.
class Candidates {
 public:
  // Assessments are appended to `record`.
  Candidates(const Snapshot& snapshot, Rng& rng, std::vector<Candidate>& record)
      : snapshot_(snapshot), rng_(rng), record_(record) {}

  // Indexes into the record, refused versions included. Valid as long as this object.
  [[nodiscard]] const std::vector<std::size_t>& for_job(const App& app, const SendableResult& job);

  // The version of a task that the host has, whether or not it would be sent today. Null if it is
  // unknown or could not run. It is not recorded.
  [[nodiscard]] const Candidate* running(const App& app, const HeldTask& task);

 private:
  [[nodiscard]] std::vector<std::size_t> list(const App& app, const SendableResult& job);
  [[nodiscard]] std::size_t index_of(Candidate candidate);
  [[nodiscard]] std::vector<std::size_t> variants_of(const std::vector<std::size_t>& wrappers,
                                                     const SendableResult& job);
  void assess(Candidate& candidate);
  void assess_variant(Candidate& candidate);
  void give_cpus(Candidate& candidate, int cpus);
  [[nodiscard]] std::size_t platform_rank(const std::string& platform) const;

  const Snapshot& snapshot_;
  Rng& rng_;
  std::vector<Candidate>& record_;
  std::map<std::tuple<AppId, VersionId, int, std::string, int>, std::vector<std::size_t>> lists_;
  std::map<std::pair<VersionId, int>, Candidate> running_;
};

// Refuses a task that is too large for a 32-bit version.
[[nodiscard]] Verdict check_address_space(const Candidate& candidate, const Task& task,
                                          const Request& request);

}  // namespace allot::policy
