#include "policy/dispatch/planner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "policy/batches/pacing.h"
#include "policy/dispatch/matching.h"
#include "policy/estimates/estimate.h"
#include "policy/estimates/risk.h"
#include "policy/estimates/speed.h"
#include "policy/hosts/trust.h"
#include "policy/versions/redundancy.h"
#include "policy/versions/usage.h"

namespace allot::policy {
namespace {

// Above this the client distrusts its own DCF and asks for a single task to correct it.
constexpr double implausible_dcf = 80;
constexpr Seconds between_probes = one_day;
constexpr double margin_of_a_hard_app = 1.3;

Bytes disk_allowance(const Snapshot& snapshot) {
  const Disk& disk = snapshot.request.host.disk;
  const ComputingPreferences& preferences = snapshot.computing;
  Bytes room = disk.free - std::max(preferences.disk_min_free, snapshot.settings.disk_min_free);
  if (disk.used_by_boinc.value > 0) {
    if (preferences.disk_max_share > 0) {
      room = std::min(room, disk.total * preferences.disk_max_share - disk.used_by_boinc);
    }
    if (preferences.disk_max_used.value > 0) {
      room = std::min(room, preferences.disk_max_used - disk.used_by_boinc);
    }
  }
  return std::max(room, Bytes{});
}

// Every job is checked against every distinct deadline, so those of a long list are moved forward
// to steps of a tenth.
Seconds due_among(std::size_t tasks, Seconds due) {
  constexpr std::size_t told_apart = 200;
  constexpr double step = 1.1;
  if (tasks <= told_apart) return due;
  if (due < Seconds{1}) return {};
  return Seconds{std::pow(step, std::floor(std::log(due.count()) / std::log(step)))};
}

bool draw_full_locality(const Locality& locality, Rng& rng) {
  return locality.probability > 0 ? happens(locality.probability, rng) : locality.always;
}

Refusal no_version_for(const App& app, const SendableResult& job, const Request& request) {
  const bool pinned = job.pinned_number != 0 || is_tied_to_a_version(job, app) ||
                      (app.homogeneous_version && request.anonymous());
  if (pinned) return {Reason::other_version_pinned};
  if (!job.container.empty()) return {Reason::no_variant};
  return {request.anonymous() ? Reason::not_declared : Reason::no_version};
}

}  // namespace

Planner::Planner(const Snapshot& snapshot, Rng& rng, Plan& plan, int sent_to_account)
    : snapshot_(snapshot),
      plan_(plan),
      candidates_(snapshot, rng, plan.candidates),
      limits_(snapshot, plan.host_versions, sent_to_account),
      dcf_(plan.dont_use_dcf ? 1 : snapshot.request.dcf),
      disk_left_(disk_allowance(snapshot)),
      wanted_(snapshot.request.demands),
      full_locality_(draw_full_locality(snapshot.settings.locality, rng)),
      first_turn_(is_shared(snapshot) ? draw_fraction(rng) : 0) {
  for (const FileKey file : snapshot.files) files_.emplace(file, files_.size());
  if (plan.dedicated) wanted_ = dispatcher_.emplace(snapshot, *plan.dedicated).demands();
  for (Resource resource = 0; resource < wanted_.size(); ++resource) {
    Backlog::Terms terms{.instances = {1.0 * instance_count(snapshot, resource)},
                         .demand = wanted_[resource]};
    if (snapshot.settings.count_all_projects && !snapshot.request.workload.empty()) {
      workloads_.emplace_back(terms);
    }
    if (snapshot.settings.count_queue) {
      terms.share = snapshot.request.resource_share;
      terms.margin = snapshot.computing.buffer_min;
      terms.limits_jumps = true;
    }
    backlogs_.emplace_back(terms);
  }
  if (workloads_.empty()) return;
  for (const QueuedTask& task : snapshot.request.workload) {
    const double available = availability(snapshot.request.host.uptime, task.resource, false);
    workloads_[task.resource].hold(
        {task.remaining / available, task.instances,
         due_among(snapshot.request.workload.size(), task.deadline - snapshot.now)});
  }
}

std::size_t Planner::file_rank(FileKey file) const {
  const auto found = files_.find(file);
  return full_locality_ && found != files_.end() ? found->second : files_.size();
}

// GPUs go first: when jobs are scarce, they should get them.
std::vector<Resource> Planner::resources() const {
  std::vector<Resource> order(wanted_.size());
  std::iota(order.begin(), order.end(), cpu_resource);
  std::ranges::stable_sort(order, std::greater{}, [&](Resource resource) {
    const Gpu* gpu = gpu_of(snapshot_.request.host, resource);
    return std::pair(wanted_[resource].open(), gpu != nullptr ? gpu->peak : Flops{});
  });
  return order;
}

Offer Planner::offer(const SendableResult& job, Resource resource, int brief) {
  const Offer best = best_offer(job, resource, Mode::job, VersionId{}, brief);
  const auto* task = std::get_if<Task>(&best);
  const std::optional<Task> trial = task != nullptr ? find_trial(*task, brief) : std::nullopt;
  const Verdict kept =
      task != nullptr && dispatcher_
          ? dispatcher_->leave_for_a_better_host(*task, plan_.candidates[task->candidate])
          : Verdict{};
  if (kept) return *kept;
  return trial ? *trial : best;
}

Offer Planner::preview(const SendableResult& job, Resource resource, int brief) {
  return best_offer(job, resource, Mode::job, VersionId{}, brief);
}

bool Planner::outranks(const Task& one, const Task& other) const {
  return dispatcher_ && dispatcher_->outranks(one, plan_.candidates[one.candidate], other,
                                              plan_.candidates[other.candidate]);
}

// One task at a time of each version that might be the fastest after all.
std::optional<Task> Planner::find_trial(const Task& best, int brief) {
  const Settings& settings = snapshot_.settings;
  if (!settings.explore || !settings.learn || settings.random_factor == 0 ||
      snapshot_.request.anonymous() || !best.job.container.empty()) {
    return std::nullopt;
  }
  const auto& ranking = candidates_.for_job(*plan_.candidates[best.candidate].app, best.job);
  const Candidate& leader = plan_.candidates[best.candidate];
  for (const std::size_t index : ranking) {
    const Candidate& other = plan_.candidates[index];
    if (index == best.candidate || other.refusal || other.usage.resource != leader.usage.resource ||
        (settings.prefer_primary_platform && other.platform() != leader.platform()) ||
        limits_.in_progress(other) > 0 || !is_worth_a_trial(other, leader)) {
      continue;
    }
    Offer offer = offer_as(best.job, index, Mode::job, brief);
    if (auto* task = std::get_if<Task>(&offer)) {
      task->trial = true;
      return *task;
    }
  }
  return std::nullopt;
}

Offer Planner::offer_bucket(const JobQueue& queue, Resource resource) {
  return best_offer(queue.easiest, resource, Mode::bucket, VersionId{});
}

Offer Planner::offer_again(const HeldTask& lost, Resource resource) {
  SendableResult job = lost.job;
  const TimePoint deadline = later(lost.deadline, -snapshot_.settings.grace_period);
  job.delay_bound = deadline - snapshot_.now;
  Offer offer = best_offer(job, resource, Mode::resend, lost.version);
  if (job.delay_bound > Seconds{} && std::holds_alternative<Task>(offer)) return offer;
  return best_offer(lost.job, resource, Mode::resend, lost.version);
}

Offer Planner::best_offer(const SendableResult& job, Resource resource, Mode mode, VersionId first,
                          int brief) {
  const App* app = snapshot_.catalog.app(job.app);
  if (app == nullptr) return Refusal{Reason::no_version};
  if (const Verdict refusal = check_match(*app, job, snapshot_)) return *refusal;

  Offer best = no_version_for(*app, job, snapshot_.request);
  for (const std::size_t index : candidates_.for_job(*app, job)) {
    const Candidate& candidate = plan_.candidates[index];
    if (candidate.usage.resource != resource) continue;
    const Offer offer = offer_as(job, index, mode, brief);
    const auto* closest = std::get_if<Refusal>(&best);
    if (const auto* refusal = std::get_if<Refusal>(&offer)) {
      if (closest != nullptr && refusal->reason < closest->reason) best = offer;
    } else if (first == VersionId{} || candidate.id == first) {
      return offer;
    } else if (closest != nullptr) {
      best = offer;
    }
  }
  return best;
}

Offer Planner::offer_as(const SendableResult& job, std::size_t index, Mode mode, int brief) const {
  const Candidate& candidate = plan_.candidates[index];
  if (candidate.refusal) return *candidate.refusal;

  Task task = estimate_task(job, candidate, snapshot_.request.host.uptime, dcf_);
  task.candidate = index;
  task.resent = mode == Mode::resend;

  if (mode != Mode::bucket && !candidate.jobs().holds(job))
    return Refusal{Reason::outside_job_range};
  if (job.rules.needs_wrapper &&
      (candidate.version == nullptr || !candidate.version->takes_instructions)) {
    return Refusal{Reason::needs_wrapper};
  }
  const App& app = *candidate.app;
  if (job.needs_reliable_host && !app.beta && !candidate.reliable)
    return Refusal{Reason::needs_reliable_host};
  task.bound = safe_bound(task, candidate, snapshot_);
  Verdict refusal = check_capacity(task, candidate);
  if (!refusal && !task.resent && dispatcher_) refusal = dispatcher_->check(task, candidate);
  if (!refusal && !task.resent) refusal = limits_.room_for(candidate).verdict();
  if (!refusal) refusal = set_deadline(task, candidate);
  if (!refusal && !task.resent) refusal = check_risk(task, candidate);
  if (const Resource resource = candidate.usage.resource; !refusal && mode == Mode::job) {
    refusal = check_pace(task, candidate, limits_.in_progress_on(resource) - brief,
                         wanted_[resource], snapshot_);
  }
  if (refusal) return *refusal;

  task.redundancy_class = redundancy_class(snapshot_.request.host, app.redundancy);
  if (!task.resent) task.copies = copies_if_run_by(job, candidate, snapshot_);
  return task;
}

// A result in a hurry gets a nearer deadline, if the host can meet that.
Verdict Planner::set_deadline(Task& task, const Candidate& candidate) const {
  if (const Seconds hurried = hurried_delay(task, snapshot_.settings);
      hurried != task.job.delay_bound) {
    task.deadline = later(snapshot_.now, hurried);
    if (!check_deadline(task, candidate)) return std::nullopt;
  }
  task.deadline = later(snapshot_.now, task.job.delay_bound);
  return check_deadline(task, candidate);
}

// An app's unproven versions share one allowance, or a host would get a lot of each.
Verdict Planner::check_risk(const Task& task, const Candidate& candidate) const {
  const int instances = instance_count(snapshot_, candidate.usage.resource);
  if (!snapshot_.settings.limit_risk || is_proven(candidate, instances)) return std::nullopt;
  std::map<VersionId, int> at_risk;
  bool has_alternative = false;
  for (const Candidate& other : plan_.candidates) {
    if (other.app != candidate.app || other.refusal ||
        other.usage.resource != candidate.usage.resource)
      continue;
    if (!is_proven(other, instances)) at_risk[other.key()] = limits_.in_progress(other);
    has_alternative =
        has_alternative || (is_proven(other, instances) && !other.failing && !other.weak_card);
  }
  double held = 0;
  for (const auto& [key, count] : at_risk) held += count;
  const double allowed = tasks_to_risk(task, candidate, instances, has_alternative);
  return held < allowed ? Verdict{} : Refusal{Reason::unproven_limit, allowed, held};
}

Verdict Planner::check_capacity(const Task& task, const Candidate& candidate) const {
  if (const Bytes have = usable_memory(snapshot_); task.memory > have) {
    return Refusal{Reason::memory, task.memory.value, have.value};
  }
  if (const Verdict refusal = check_address_space(candidate, task, snapshot_.request)) {
    return refusal;
  }
  if (task.job.disk > disk_left_)
    return Refusal{Reason::disk, task.job.disk.value, disk_left_.value};
  if (const double rate = snapshot_.request.host.download_rate;
      rate > 0 && task.job.bandwidth > rate) {
    return Refusal{Reason::bandwidth, task.job.bandwidth, rate};
  }
  return std::nullopt;
}

// Only a finished task can correct a figure that says that the host is too slow. So a host with no
// task is judged by its benchmark, for one task, if that figure is another's, old or implausible.
bool Planner::deserves_a_probe(const Candidate& candidate) const {
  if (!snapshot_.held.empty() || !plan_.tasks.empty()) return false;
  const SpeedSource source = candidate.speed.source;
  const bool stale =
      source == SpeedSource::reports &&
      snapshot_.now - snapshot_.runtimes.at(candidate.key()).updated >= between_probes;
  return stale || source == SpeedSource::like_hosts || source == SpeedSource::previous_version ||
         dcf_ > implausible_dcf;
}

Verdict Planner::check_deadline(const Task& task, const Candidate& candidate) const {
  if (snapshot_.settings.ignore_deadlines || candidate.app->non_cpu_intensive) return std::nullopt;
  Load load = load_of(task, candidate);
  if (deserves_a_probe(candidate)) {
    load.alone = std::min(
        load.alone, task.duration / dcf_ * (candidate.speed.expected / candidate.speed.nominal));
  }
  if (candidate.app->is_hard()) {
    load.duration *= margin_of_a_hard_app;
    load.alone *= margin_of_a_hard_app;
  }
  const Resource resource = candidate.usage.resource;
  const Verdict late = backlogs_[resource].check(load);
  return late || workloads_.empty() ? late : workloads_[resource].check(load);
}

Load Planner::load_of(const Task& task, const Candidate& candidate) const {
  const bool careful = snapshot_.settings.count_queue;

  return {.duration = careful ? task.cautious : task.duration,
          .instances = candidate.usage.instances(),
          .due = task.deadline - snapshot_.now,
          .alone = task.alone,
          .spread = careful ? candidate.speed.spread : 0,
          .may_gamble = !task.resent};
}

void Planner::hold(const HeldTask& task) {
  const App* app = snapshot_.catalog.app(task.job.app);
  if (!snapshot_.settings.count_queue || dispatcher_ || app == nullptr || app->non_cpu_intensive)
    return;
  const Resource resource = resource_running(snapshot_, task);
  if (!wanted_[resource].open()) return;

  const Candidate* runner = candidates_.running(*app, task);
  if (runner == nullptr) return;
  std::optional<Candidate> variant;
  if (const std::optional<Usage> usage = usage_of_variant(snapshot_, task)) {
    runner = &variant.emplace(*runner);
    variant->usage = *usage;
    variant->speed.expected = variant->speed.likely = usage->projected;
  }

  Task estimate = estimate_task(task.job, *runner, snapshot_.request.host.uptime, dcf_);
  estimate.deadline = later(task.deadline, -snapshot_.settings.grace_period);
  backlogs_[resource].hold(load_of(estimate, *runner));
}

void Planner::send(Task task) {
  const Candidate& candidate = plan_.candidates[task.candidate];
  if (dispatcher_ && !task.resent) dispatcher_->start(task, candidate);
  const Load load = load_of(task, candidate);
  if (!candidate.app->non_cpu_intensive) {
    Demand& wanted = wanted_[candidate.usage.resource];
    wanted.seconds -= load.instances * task.duration;
    wanted.instances -= load.instances;
    backlogs_[candidate.usage.resource].add(load);
    if (!workloads_.empty()) workloads_[candidate.usage.resource].add(load);
  }
  limits_.add(task, candidate);
  disk_left_ -= task.job.disk;
  workunits_.insert(task.job.workunit);
  results_.insert(task.job.result);
  for (const FileKey file : task.job.files) files_.emplace(file, files_.size());
  if (!task.resent && !task.trial) record_choice(task);
  plan_.tasks.push_back(std::move(task));
}

void Planner::record_choice(const Task& task) {
  if (std::ranges::find(plan_.choices, task.candidate, &Choice::winner) != plan_.choices.end())
    return;
  const App& app = *plan_.candidates[task.candidate].app;
  const Resource resource = plan_.candidates[task.candidate].usage.resource;
  const auto& ranking = candidates_.for_job(app, task.job);

  Choice choice{task.candidate};
  for (auto next = std::ranges::find(ranking, task.candidate) + 1; next != ranking.end(); ++next) {
    const Candidate& rival = plan_.candidates[*next];
    if (!rival.refusal && rival.usage.resource == resource) choice.losers.push_back(*next);
  }
  plan_.choices.push_back(choice);
}

}  // namespace allot::policy
