// A project's server with its tables in memory: a scheduler under either set of rules, a
// transitioner, and a validator that accepts every success at once.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "policy/hosts/reports.h"
#include "policy/random.h"
#include "policy/snapshot.h"
#include "simulator/batches/batch_server.h"
#include "simulator/client.h"
#include "simulator/releases.h"
#include "simulator/scenario.h"

namespace allot::simulator {

// Is shown every decision.
using Observer = std::function<void(const policy::Snapshot&, const Plan&)>;

class Server {
 public:
  Server(const Scenario& scenario, const World& world, Rules rules, std::uint64_t seed,
         Observer observer);

  // Publishes the versions that are due after `age`, and looks after the batches.
  void advance(Seconds age);

  [[nodiscard]] const BatchServer& batches() const { return batches_; }

  [[nodiscard]] Metrics release_metrics() const { return releases_.metrics(catalog_); }

  [[nodiscard]] Response serve(HostId id, const Request& request, TimePoint now);

 private:
  struct HostRow {
    const HostSpec* spec = nullptr;
    double true_speed = 1;
    HostRecord record;
    HostAppVersions host_versions;
    Runtimes runtimes;
    std::vector<HeldTask> held;
    policy::ResultsByName results;
    std::map<ResultId, Flops> peaks;
    Judgements judgements;
  };

  void time_out(policy::Snapshot& snapshot) const;

  // The real server's three steps, with these rows for its database.
  struct Loaded {
    policy::Snapshot snapshot;
    policy::Intake intake;
    std::vector<Vote> new_votes;
  };
  [[nodiscard]] Loaded load(HostRow& host, const Request& request, TimePoint now) const;
  [[nodiscard]] Plan decide(const policy::Snapshot& snapshot);
  [[nodiscard]] Response commit(Loaded& loaded, const Plan& plan, HostRow& host);

  void validate(const Receipt& receipt, HostRow& host);
  [[nodiscard]] Flops true_speed(const AppVersion& version, const HostRow& host) const;
  [[nodiscard]] Delivery send(Task task, const Candidate& candidate,
                              const policy::Snapshot& snapshot, HostRow& host);

  const Scenario& scenario_;
  Rules rules_;
  Observer observer_;
  policy::Rng rng_;
  Catalog catalog_;
  Releases releases_;
  std::vector<JobQueue> queues_;      // Their jobs are patterns, and never run out.
  std::vector<SendableResult> jobs_;  // The same, in one queue.
  BatchServer batches_;
  std::vector<HostRow> hosts_;
  std::vector<Vote> votes_;
  std::int64_t last_result_ = 0;
};

}  // namespace allot::simulator
