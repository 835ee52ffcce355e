#include "chaos/trial.h"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "chaos/faults.h"

namespace allot::chaos {
namespace {

// Each begins with a lot of jobs, and ends with a look at a server's memory.
constexpr int stages = 10;

constexpr int spare_jobs = 100;

class Referee {
 public:
  Referee(const Trial& trial, Rig& rig, db::Connection& first_connection)
      : trial_(trial),
        rig_(rig),
        jobs_per_stage_(std::max(1, (trial.jobs > 0 ? trial.jobs : trial.requests / 10) / stages)),
        uploads_{rig.project(), rig.web_socket(), trial.layout.plant == Plant::writable_uploads},
        fleet_(first_connection, uploads_,
               {trial.seed, std::min(1.0, 2.3 * stages * jobs_per_stage_ / trial.requests)}),
        random_(trial.seed) {}

  Outcome run() && {
    for (int stage = 0; stage < stages; ++stage) play(stage);
    const std::int64_t served = fleet_.served;
    wind_up();
    const History history = fleet_.stop();
    rig_.stop_servers();

    Outcome outcome{
        {{"requests_served", served},
         {"requests_refused", fleet_.refused},
         {"requests_unanswered", fleet_.lost},
         {"requests_repeated", fleet_.repeated},
         {"replies_dropped", fleet_.dropped},
         {"jobs", jobs_},
         {"tasks_delivered", std::ssize(history.deliveries)},
         {"of_them_to_hoarders", std::ranges::count_if(history.deliveries, &Delivery::hoarded)},
         {"reports_acknowledged", std::ssize(history.acknowledgements)},
         {"uploads_cut", uploads_.cut},
         {"uploads_repeated", uploads_.repeated},
         {"uploads_extended", uploads_.extended},
         {"uploads_delayed", uploads_.delayed},
         {"uploads_falsified", uploads_.falsified},
         {"uploads_without_room", uploads_.without_room},
         {"faults", struck_}},
        violations_};
    db::Connection first_node(rig_.databases().login(), Seconds{600});
    outcome.figures.emplace_back("answers_compared",
                                 check_answers(first_node, rig_.project(), outcome.violations));
    for (const auto& [name, count] : counts_) outcome.figures.emplace_back(name, count);
    for (std::size_t i = 0; i < memory_.size(); ++i)
      outcome.figures.emplace_back(fmt::format("server_kb_after_stage_{}", i + 1), memory_[i]);
    for (std::size_t node = 0; node < rig_.databases().count(); ++node) {
      db::Connection connection(rig_.databases().login(node), Seconds{600});
      check(history, connection, outcome.violations);
    }
    const std::int64_t growth = std::ranges::min(std::span(memory_).last(3)) -
                                std::ranges::max(std::span(memory_).first(3));
    if (growth > std::int64_t{1024} * trial_.growth_mb)
      outcome.violations["memory grows"].insert(fmt::format("{} kB", growth));
    return outcome;
  }

 private:
  void play(int stage) {
    rig_.submit(jobs_per_stage_, Seconds{trial_.deadline});
    jobs_ += jobs_per_stage_;
    while (struck_ < trial_.faults * (stage + 1) / stages) {
      await_share((struck_ + 0.5) / trial_.faults);
      strike();
    }
    await_share((stage + 1.0) / stages);
    memory_.push_back(static_cast<std::int64_t>(rig_.server(0).resident_memory() / 1024));
    rig_.write_configurations();
    db::Connection connection(rig_.databases().login());
    fmt::print(stderr, "{} requests, {} faults, {} jobs open, {} kB\n", fleet_.served.load(),
               struck_, unended_jobs(connection), memory_.back());
  }

  // Service must also have resumed, by itself.
  void await_share(double share) {
    const std::int64_t wanted =
        std::max(fleet_.served + 100, static_cast<std::int64_t>(share * trial_.requests));
    for (std::int64_t seen = fleet_.served; seen < wanted; seen = fleet_.served) {
      rig_.require_servers();
      if (!eventually([&] { return fleet_.served > seen; }))
        throw std::runtime_error("no request has been served for a minute");
    }
  }

  // Each sort has its turn before any has another. One that leaves no trace is tried again.
  void strike() {
    if (coming_.empty()) {
      coming_ = faults_for(rig_);
      std::ranges::shuffle(coming_, random_);
    }
    const Fault fault = coming_.back();
    coming_.pop_back();
    for (int attempt = 1; !fault.strike({rig_, fleet_, random_, violations_}); ++attempt) {
      if (attempt == 30) throw std::runtime_error(fmt::format("{} has no effect", fault.name));
      // A fleet that has run out of jobs writes no results.
      rig_.submit(spare_jobs, Seconds{trial_.deadline});
      jobs_ += spare_jobs;
    }
    ++struck_;
    ++counts_[fault.name];
  }

  void wind_up() {
    fleet_.winding_up = true;
    db::Connection connection(rig_.databases().login(), Seconds{600});
    int left = unended_jobs(connection);
    for (int idle = 0; left > 0 && idle < trial_.timeout;) {
      std::this_thread::sleep_for(std::chrono::seconds{1});
      const int before = std::exchange(left, unended_jobs(connection));
      idle = left < before ? 0 : idle + 1;
    }
  }

  const Trial& trial_;
  Rig& rig_;
  int jobs_per_stage_;
  UploadScene uploads_;
  Volunteers fleet_;
  Violations violations_;
  std::mt19937_64 random_;
  std::vector<Fault> coming_;
  int jobs_ = 0;
  int struck_ = 0;
  std::map<std::string_view, int> counts_;
  std::vector<std::int64_t> memory_;
};

}  // namespace

Outcome hold(const Trial& trial) {
  Rig rig(trial.layout);
  if (!rig.disk().can_fill()) fmt::print(stderr, "No full_disk: this user may not mount.\n");
  const auto keep_logs = [&] {
    if (!trial.logs.empty()) rig.copy_logs(trial.logs);
  };
  try {
    db::Connection connection(rig.databases().login());
    Outcome outcome = Referee(trial, rig, connection).run();
    keep_logs();
    return outcome;
  } catch (const std::exception&) {
    keep_logs();
    throw;
  }
}

}  // namespace allot::chaos
