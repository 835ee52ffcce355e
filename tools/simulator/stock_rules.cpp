#include "simulator/stock_rules.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include <boost/random/normal_distribution.hpp>

#include "policy/hosts/quota.h"
#include "policy/versions/usage.h"

namespace allot::simulator {
namespace {

class StockScheduler {
 public:
  StockScheduler(const policy::Snapshot& snapshot, policy::Rng& rng)
      : snapshot_(snapshot),
        request_(snapshot.request),
        settings_(snapshot.settings),
        rng_(rng),
        wanted_(request_.demands),
        plan_{.dont_use_dcf = request_.client_version >= client_version(7, 0, 28),
              .host_versions = snapshot.host_versions} {}

  Plan decide(std::span<const SendableResult> jobs) && {
    if (settings_.resend_lost) resend();
    if (plan_.tasks.empty()) {
      for (Resource resource = wanted_.size(); resource-- > 0;) fill(jobs, resource);
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] Flops estimate(const Candidate& candidate, Flops incoming) const {
    const Usage& usage = candidate.usage;
    const HostAppVersion host_version = snapshot_.host_version(candidate.id);
    if (host_version.seconds_per_flop.count > 10)
      return std::min(Flops{1 / host_version.seconds_per_flop.mean}, incoming * 250);
    if (candidate.version->pfc_samples > 100) return usage.peak / candidate.version->pfc_mean;
    return request_.host.cpu_speed * (usage.cpus.value + (10 * usage.gpus.value));
  }

  [[nodiscard]] bool is_over_quota(const Candidate& candidate) const {
    // A host's first tasks of a version count against no quota.
    if (!snapshot_.host_versions.contains(candidate.id)) return false;
    const HostAppVersion& host_version = plan_.host_versions.at(candidate.id);
    const auto limit = policy::daily_limit(host_version, candidate.usage.resource, snapshot_);
    return limit && host_version.sent_today >= *limit;
  }

  [[nodiscard]] Flops score(const Candidate& candidate) {
    const Usage& usage = candidate.usage;
    Flops speed = usage.projected;
    if (usage.resource == cpu_resource && !candidate.plan_class().empty()) {
      speed = speed * (usage.peak / request_.host.cpu_speed);  // A class sees a capped benchmark.
    }
    const HostAppVersion host_version = snapshot_.host_version(candidate.id);
    const double n = std::max(1.0, std::floor(host_version.pfc.count));
    if (snapshot_.host_versions.contains(candidate.id)) {
      speed = (estimate(candidate, speed) * (n - 1) + speed) / n;
      if (policy::is_failing(host_version, settings_) && !policy::happens(0.01, rng_))
        speed = speed * 0.01;
    }
    const double draw = boost::random::normal_distribution<>()(rng_);
    return speed * std::max(0.1, 1 + (settings_.random_factor * draw / n));
  }

  std::optional<std::size_t> choose(const App& app, Resource resource) {
    std::optional<Candidate> best;
    for (const AppVersion& version : app.versions) {
      if (!version.newest || !version.definition) continue;
      const policy::Fit fit = policy::fit(*version.definition, version.platform, snapshot_, rng_);
      Candidate candidate{.app = &app, .version = &version, .id = version.id, .usage = fit.usage};
      if (fit.refusal || fit.usage.resource != resource || is_over_quota(candidate)) continue;
      if (version.plan_class.empty()) candidate.usage.peak = request_.host.cpu_speed;
      candidate.speed.ranked = score(candidate);
      if (!best || candidate.speed.ranked > best->speed.ranked) best = candidate;
    }
    if (!best) return std::nullopt;
    best->speed.expected = estimate(*best, best->speed.ranked);
    plan_.candidates.push_back(*best);
    return plan_.candidates.size() - 1;
  }

  // It chooses once for each app, and then reuses the choice.
  std::optional<Task> offer(const SendableResult& job, Resource resource) {
    const auto& selected = snapshot_.preferences.apps;
    if (!selected.empty() && !selected.contains(job.app)) return std::nullopt;
    const auto [choice, is_new] = choices_.try_emplace({job.app, resource});
    if (is_new) choice->second = choose(*snapshot_.catalog.app(job.app), resource);
    const std::optional<std::size_t> index = choice->second;
    if (!index) return std::nullopt;

    const Uptime& uptime = request_.host.uptime;
    const Seconds duration = job.estimate / plan_.candidates[*index].speed.expected /
                             std::clamp(uptime.on * uptime.active, 0.1, 1.0);
    const Seconds delay = wanted_[resource].busy;
    if (delay > Seconds{} && delay + duration > job.delay_bound) return std::nullopt;
    return Task{.job = job,
                .candidate = *index,
                .duration = duration,
                .estimate = job.estimate,
                .bound = job.bound,
                .deadline = later(snapshot_.now, job.delay_bound)};
  }

  void send(const Task& task) {
    const Candidate& candidate = plan_.candidates[task.candidate];
    const Resource resource = candidate.usage.resource;
    const InstanceSeconds work = candidate.usage.instances() * task.duration;
    Demand& wanted = wanted_[resource];
    wanted.seconds -= work;
    wanted.instances -= candidate.usage.instances();
    wanted.busy += work / Instances{1.0 * policy::instance_count(snapshot_, resource)};
    if (!task.resent)
      ++policy::standing_for(plan_.host_versions, candidate.id, settings_).sent_today;
    plan_.tasks.push_back(task);
  }

  void fill(std::span<const SendableResult> jobs, Resource resource) {
    int processors = policy::usable_cpus(snapshot_);
    for (const Gpu& gpu : request_.host.gpus) processors += settings_.gpu_multiplier * gpu.count;
    const int most =
        settings_.tasks_per_reply > 0 ? settings_.tasks_per_reply * processors : 999'999;
    for (const SendableResult& job : jobs) {
      if (!wanted_[resource].open() || std::ssize(plan_.tasks) >= most) return;
      const std::optional<Task> task = offer(job, resource);
      if (!task) continue;
      if (is_over_quota(plan_.candidates[task->candidate])) return;
      send(*task);
    }
  }

  void resend() {
    std::set<std::string_view> listed;
    if (request_.tasks) {
      for (const ListedTask& task : *request_.tasks) listed.insert(task.name);
    }
    for (const HeldTask& held : snapshot_.held) {
      const int most = settings_.tasks_per_reply;
      if (std::ranges::none_of(wanted_, &Demand::open) ||
          (most > 0 && std::ssize(plan_.tasks) >= most))
        return;
      if (listed.contains(held.name)) continue;
      if (const std::optional<Task> task = offer_again(held)) {
        send(*task);
      } else {
        plan_.expiries.push_back({held.job, held.name, {Reason::deadline}});
      }
    }
  }

  std::optional<Task> offer_again(const HeldTask& held) {
    const Resource resource = policy::resource_running(snapshot_, held.job.app, held.version);
    std::optional<Task> task = wanted_[resource].open() ? offer(held.job, resource) : std::nullopt;
    const Seconds left = held.deadline - snapshot_.now;
    const Seconds allowed = std::max(left, Seconds(held.deadline - held.sent) / 2);
    if (!task || task->duration > std::min(allowed, held.job.delay_bound)) return std::nullopt;
    const Seconds delay = wanted_[resource].busy;
    if (delay == Seconds{} || delay + task->duration <= left) task->deadline = held.deadline;
    task->resent = true;
    return task;
  }

  const policy::Snapshot& snapshot_;
  const Request& request_;
  const Settings& settings_;
  policy::Rng& rng_;
  std::vector<Demand> wanted_;
  Plan plan_;
  std::map<std::pair<AppId, Resource>, std::optional<std::size_t>> choices_;
};

}  // namespace

Plan decide_as_stock(const policy::Snapshot& snapshot, std::span<const SendableResult> jobs,
                     policy::Rng rng) {
  return StockScheduler(snapshot, rng).decide(jobs);
}

}  // namespace allot::simulator
