// The workunits and results of a scenario's batches, with a transitioner and a validator that
// accepts every success.
#pragma once

#include <deque>
#include <set>

#include "model/jobs/batch_outlook.h"
#include "model/jobs/sendable_result.h"
#include "model/jobs/states.h"
#include "simulator/world.h"

namespace allot::simulator {

class JobTables {
 public:
  struct Job {
    std::size_t batch = 0;
    Fpops size;
    int quorum = 1;
    int successes = 0;
    bool hurried = false;  // The stock batch acceleration has raised its priority.
    std::vector<std::size_t> copies;
    TimePoint done;

    [[nodiscard]] bool is_done() const { return successes >= quorum; }
  };

  struct Copy {
    std::size_t job = 0;
    ServerState state = ServerState::unsent;
    HostId host{};
    TimePoint sent;
    TimePoint received;
    Seconds nominal{};
    Seconds elapsed{};
    bool counted = false;  // It was one of its job's quorum.
  };

  struct Batch {
    TimePoint submitted;
    std::size_t first_job = 0;
    std::size_t size = 0;
    std::vector<TimePoint> ends;        // Of its jobs, in order.
    std::vector<std::size_t> returned;  // Its successful copies, likewise.

    [[nodiscard]] bool is_done() const { return ends.size() == size; }
  };

  explicit JobTables(const AppSpec& app) : app_(app) {}

  void submit(const WorldBatch& batch, TimePoint now);
  void add_copy(std::size_t job);
  void hurry(std::size_t job) { jobs_[job].hurried = true; }
  void note_sent(ResultId result, HostId host, Flops peak, TimePoint now);
  void note_report(ResultId result, bool succeeded, Seconds elapsed, TimePoint now);
  void time_out(TimePoint now);

  // The first unsent copies, one for each job that the host has not had.
  [[nodiscard]] std::vector<SendableResult> offers_for(HostId host, std::size_t most,
                                                       bool hurried_too) const;

  // Null for a result that is in no batch.
  [[nodiscard]] const Job* job_of(ResultId result) const;

  // Without its hosts and its fleet, and with flights whether or not it is near its end.
  [[nodiscard]] BatchView view_of(std::size_t batch) const;

  [[nodiscard]] const std::vector<Batch>& batches() const { return batches_; }
  [[nodiscard]] const std::vector<Job>& jobs() const { return jobs_; }
  [[nodiscard]] const std::vector<Copy>& copies() const { return copies_; }

  [[nodiscard]] static ResultId id_of_copy(std::size_t copy);
  [[nodiscard]] static std::size_t index_of(WorkunitId job) {
    return static_cast<std::size_t>(number(job) - 1);
  }

 private:
  [[nodiscard]] static WorkunitId id_of_job(std::size_t job) {
    return static_cast<WorkunitId>(job + 1);
  }
  void replace_if_needed(std::size_t job);

  const AppSpec& app_;
  std::vector<Batch> batches_;
  std::vector<Job> jobs_;
  std::vector<Copy> copies_;
  std::set<std::pair<std::size_t, std::size_t>> unsent_;  // By job, so that retries go first.
  std::set<std::size_t> running_;
  std::deque<std::size_t> by_deadline_;
};

}  // namespace allot::simulator
