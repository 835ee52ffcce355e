// A BOINC client: its work fetch, its duration correction factor and its choice of what to run.
// On a shared host it also has another project, which always has work and knows how long it takes.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/hosts/request.h"
#include "policy/random.h"
#include "simulator/forecast.h"
#include "simulator/metrics.h"
#include "simulator/scenario.h"

namespace allot::simulator {

// A task as it arrives, with the truth that only the simulator knows.
struct Delivery {
  ResultId result{};
  Resource resource = cpu_resource;
  VersionId version{};
  Flops speed;
  Fpops estimate;
  Fpops bound;
  TimePoint deadline;
  Seconds true_time{};
  double regret = 0;  // The share of that which the fastest version would save.
  bool in_batch = false;
  int exit_status = 0;
};

struct Response {
  bool dont_use_dcf = false;
  std::vector<Delivery> tasks;
  std::vector<Resource> without_apps;
  std::vector<ResultId> unneeded;  // To be aborted, unless they have started.
  Seconds next_contact{};
};

class Client {
 public:
  Client(const HostSpec& spec, Totals& totals, std::uint64_t seed);

  // Gives each instance `step` to compute in, up to `now`. What was left of the last step was idle.
  void begin_step(TimePoint now, Seconds step);

  // Uses as much of the step as there are tasks for. A real client calls within seconds of running
  // dry, so this is repeated after each reply.
  void compute(TimePoint now);

  // The request that it makes now, if any. It stays valid until the next call.
  [[nodiscard]] const Request* poll(TimePoint now);

  // Not called if the reply is lost.
  void receive(const Response& response, TimePoint now);

  // Counts what is still on the host when it vanishes, or when the simulation ends. A task
  // of a batch that has been started counts as run to its end, unless the host has vanished.
  void stop(TimePoint now, bool vanished);

 private:
  struct Task : Delivery {
    bool ours = true;
    Seconds elapsed{};
    bool endangered = false;
    bool ran = false;  // In this step.
    bool done = false;
    Seconds slice_left{};  // Another project's task is not put aside until it has had its hour.
  };

  struct Queue {
    int instances = 0;
    std::vector<Task> tasks;
    std::vector<Seconds> unused;  // Of this step, for each instance that has any left.
    Forecast forecast;
    Seconds used_by_us{};  // Both fade with time.
    Seconds used_by_others{};
    bool has_apps = true;
    bool has_endangered = false;
    Seconds backoff{};
    TimePoint backoff_ends;
  };

  [[nodiscard]] Seconds uncorrected(const Task& task) const;
  [[nodiscard]] Seconds remaining(const Task& task) const;
  [[nodiscard]] bool is_our_turn(const Queue& queue, Seconds ours_queued = {},
                                 Seconds others_queued = {}) const;
  [[nodiscard]] Task* pick(Queue& queue) const;
  Seconds run(Task& task, Queue& queue, Seconds budget, TimePoint now);
  void finish(Task& task, int exit_status, TimePoint now);
  void correct_dcf(const Task& task);
  void plan(TimePoint now);
  [[nodiscard]] Demand fetch(Queue& queue, TimePoint now, bool calling_anyway);
  void drop_unneeded(const Response& response, TimePoint now);
  void count_delivery(std::span<const Delivery> tasks, Resource resource);

  const HostSpec& spec_;
  Totals& totals_;
  policy::Rng rng_;
  Request request_;
  std::vector<Queue> queues_;  // By resource.
  std::map<VersionId, Flops> speeds_;
  std::vector<std::pair<Task, bool>> unreported_;  // With whether it succeeded.
  TimePoint report_by_;
  std::optional<TimePoint> next_contact_;
  TimePoint planned_at_;
  bool attached_ = false;
  bool dcf_off_ = false;
};

}  // namespace allot::simulator
