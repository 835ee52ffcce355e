#include "rpc/jobs/claim.h"

#include <algorithm>
#include <unordered_map>

#include "db/allot/queue.h"
#include "db/stock/results.h"
#include "policy/decide.h"
#include "policy/dispatch/holders.h"
#include "rpc/jobs/locality_lists.h"

namespace allot::rpc {
namespace {

constexpr int most_rounds = 12;
constexpr int rounds_on_cache = 2;
constexpr int most_looks_for_files = 8;

std::unordered_set<ResultId> decide_in_turn(std::span<const JobQueue> queues,
                                            std::span<Applicant> applicants,
                                            policy::Claims claims) {
  for (Applicant& applicant : applicants) {
    const policy::Snapshot& snapshot = applicant.snapshot;
    applicant.plan =
        policy::decide(snapshot, {queues, claims, applicant.searched}, policy::Rng(applicant.seed));
    claims.add(applicant.plan, {snapshot.user, snapshot.host.id});
  }
  return std::move(claims.taken);
}

class Allocator {
 public:
  Allocator(db::Connection& connection, const CachedJobs& cached, std::span<Applicant> applicants)
      : connection_(connection),
        rules_(cached.rules),
        applicants_(applicants),
        queues_(cached.queues.begin(), cached.queues.end()),
        locality_lists_(connection, cached.rules) {}

  Allocated run() && {
    for (int round = 1; round <= most_rounds; ++round) {
      decide();
      for (int look = 0; look < most_looks_for_files && look_for_files(); ++look) decide();
      const std::vector<ResultId> unlocked = planned_but_unlocked();
      const bool as_planned = unlocked.empty() || lock(unlocked, round > rounds_on_cache);
      if (as_planned && !search(round)) return std::move(*this).finish();
    }
    for (JobQueue& queue : queues_) drop_cache(queue);
    decide();
    return std::move(*this).finish();
  }

 private:
  void decide() { result_.sent = decide_in_turn(queues_, applicants_, {.holders = holders_}); }

  Allocated finish() && {
    for (const Applicant& applicant : applicants_) {
      for (const Task& task : applicant.plan.tasks) {
        ++result_.demand[bucket_of(task.job)];
        const bool pins = applicant.plan.candidates[task.candidate].app->homogeneous_version &&
                          task.job.homogeneous_version == VersionId{};
        if (pins || task.redundancy_class > task.job.redundancy_class)
          result_.tied.push_back(task.job.workunit);
      }
    }
    return std::move(result_);
  }

  bool look_for_files() {
    bool any = false;
    for (const Applicant& applicant : applicants_) {
      any = locality_lists_.extend(applicant.snapshot, applicant.plan, queues_) || any;
    }
    return any;
  }

  [[nodiscard]] std::vector<ResultId> planned_but_unlocked() const {
    std::vector<ResultId> ids;
    for (const Applicant& applicant : applicants_) {
      for (const Task& task : applicant.plan.tasks) {
        if (!task.resent && !task.assigned && !locked_.contains(task.job.result))
          ids.push_back(task.job.result);
      }
    }
    std::ranges::sort(ids);
    return ids;
  }

  // Returns whether the cache was right. A bucket whose cache keeps misleading is searched instead.
  bool lock(const std::vector<ResultId>& ids, bool last_use_of_cache) {
    const std::vector<SendableResult> jobs = db::lock_jobs(connection_, ids, rules_);
    result_.lost += ids.size() - jobs.size();
    bool right = !admit(jobs) && jobs.size() == ids.size();
    std::unordered_map<ResultId, const SendableResult*> truth;
    for (const SendableResult& job : jobs) truth[job.result] = &job;

    for (JobQueue& queue : queues_) {
      bool used = false;
      bool lost = false;
      for (SendableResult& hint : queue.jobs) {
        if (!std::ranges::binary_search(ids, hint.result)) continue;
        used = true;
        const auto found = truth.find(hint.result);
        if (found == truth.end()) {
          lost = true;
        } else if (hint != *found->second) {
          hint = *found->second;
          right = false;
        }
      }
      if (lost) result_.contested.insert(queue.bucket);
      if (queue.file != FileKey{}) {
        std::erase_if(queue.jobs, [&](const SendableResult& job) {
          return std::ranges::binary_search(ids, job.result) && !truth.contains(job.result);
        });
      } else if (lost || (used && last_use_of_cache)) {
        drop_cache(queue);
      }
    }
    return right;
  }

  void drop_cache(JobQueue& queue) const {
    const auto is_hint = [&](const SendableResult& job) { return !locked_.contains(job.result); };
    if (std::erase_if(queue.jobs, is_hint) > 0 && queue.file == FileKey{}) queue.more = true;
  }

  // Notes that the jobs are locked, and who has copies of them. Returns whether anybody has.
  bool admit(const std::vector<SendableResult>& jobs) {
    const Settings& settings = applicants_.front().snapshot.settings;
    std::vector<WorkunitId> workunits;
    for (const SendableResult& job : jobs) {
      locked_.insert(job.result);
      if (policy::has_holder_rules(job, settings) && !holders_.contains(job.workunit))
        workunits.push_back(job.workunit);
    }
    const std::vector<db::SentResult> copies = db::sent_results(connection_, workunits);
    for (const db::SentResult& copy : copies) holders_.emplace(copy.workunit, copy.holder);
    return !copies.empty();
  }

  // Runs the searches that the plans ask for. Returns whether there were any.
  bool search(int round) {
    bool any = false;
    for (Applicant& applicant : applicants_) {
      for (const auto* fills : {&applicant.plan.unasked, &applicant.plan.fills}) {
        for (const Fill& fill : *fills) {
          search_for(fill, fills == &applicant.plan.unasked, round, applicant.searched);
          any = any || !fill.searches.empty();
        }
      }
    }
    return any;
  }

  // The searches of a fill are for the same gap, unless each is for an app's one task.
  void search_for(const Fill& fill, bool each_alone, int round, policy::Searched& searched) {
    std::size_t found = 0;
    for (JobSearch search : fill.searches) {
      // Jobs that were found and then refused are a sign that many more will be.
      search.count <<= static_cast<unsigned>(std::max(0, round - 4));
      if (found >= search.count) continue;
      search.count -= found;
      const db::Found got = extend_queue(search);
      if (got.exhausted) searched.emplace(fill.resource, search.bucket);
      if (!each_alone) found += got.jobs.size();
    }
  }

  db::Found extend_queue(const JobSearch& search) {
    // Locality lists stand behind the queues that they come from.
    JobQueue& queue = *std::ranges::find(queues_, search.bucket, &JobQueue::bucket);
    std::vector<ResultId> known;
    known.reserve(queue.jobs.size());
    for (const SendableResult& job : queue.jobs) known.push_back(job.result);

    db::Found found = db::lock_jobs(connection_, search, std::move(known), rules_);
    admit(found.jobs);
    queue.jobs.insert(queue.jobs.end(), found.jobs.begin(), found.jobs.end());
    std::ranges::sort(queue.jobs, goes_before);
    return found;
  }

  db::Connection& connection_;
  const QueueRules& rules_;
  std::span<Applicant> applicants_;
  std::vector<JobQueue> queues_;
  LocalityLists locality_lists_;
  std::unordered_set<ResultId> locked_;
  decltype(policy::Claims::holders) holders_;
  Allocated result_;
};

}  // namespace

Allocated allocate(db::Connection& connection, const CachedJobs& cached,
                   std::span<Applicant> applicants) {
  return Allocator(connection, cached, applicants).run();
}

Allocated allocate(std::span<const JobQueue> queues, std::span<const db::SentResult> copies,
                   std::span<Applicant> applicants) {
  policy::Claims claims;
  for (const db::SentResult& copy : copies) claims.holders.emplace(copy.workunit, copy.holder);
  return {decide_in_turn(queues, applicants, std::move(claims))};
}

}  // namespace allot::rpc
