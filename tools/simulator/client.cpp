#include "simulator/client.h"

#include <algorithm>
#include <cmath>

#include <boost/random/uniform_real_distribution.hpp>

#include "model/hosts/records.h"

namespace allot::simulator {
namespace {

constexpr Seconds hour{3600};
constexpr Seconds other_task = 2 * hour;
constexpr Seconds usage_half_life = 10 * one_day;
constexpr Seconds first_backoff{600};
constexpr Seconds least_buffer{180};
constexpr std::size_t most_tasks = 1000;

Request describe(const HostSpec& spec) {
  Request request{.client_version = spec.client,
                  .platforms = {"x86_64-pc-linux-gnu"},
                  .host = {.cpus = spec.cpus,
                           .cpu_model = spec.model,
                           .cpu_features = " pni ",
                           .cpu_speed = spec.cpu_speed,
                           .memory = gigabyte * 16,
                           .disk = {.total = gigabyte * 1000, .free = gigabyte * 500},
                           .uptime = {.on = spec.availability}},
                  .resource_share = spec.share};
  if (spec.gpus > 0) {
    const Bytes memory = gigabyte * 4;
    request.host.gpus = {{.processor = Processor::nvidia,
                          .type = "NVIDIA",
                          .model = spec.model,
                          .count = spec.gpus,
                          .peak = spec.gpu_peak,
                          .memory = memory,
                          .available_memory = memory,
                          .driver_version = 47057,
                          .opencl = OpenCl{.version = 102, .memory = memory},
                          .has_cuda = true,
                          .cuda_version = 11040,
                          .compute_capability = 705}};
  }
  request.demands.resize(request.host.gpus.size() + 1);
  return request;
}

}  // namespace

Client::Client(const HostSpec& spec, Totals& totals, std::uint64_t seed)
    : spec_(spec), totals_(totals), rng_(seed), request_(describe(spec)) {
  queues_.push_back({spec.cpus});
  if (spec.gpus > 0) queues_.push_back({spec.gpus});
}

Seconds Client::uncorrected(const Task& task) const {
  return task.estimate / speeds_.at(task.version);
}

// As a task gets on, its own progress counts for more than the estimate that it came with.
Seconds Client::remaining(const Task& task) const {
  if (!task.ours) return task.true_time - task.elapsed;
  const Seconds estimate = uncorrected(task) * (dcf_off_ ? 1 : request_.dcf);
  const double left = 1 - (task.elapsed / task.true_time);
  const double weight = task.elapsed > estimate ? 0 : left * left * left;
  return std::max(Seconds{1}, (estimate * weight) + (task.true_time * (1 - weight)) - task.elapsed);
}

bool Client::is_our_turn(const Queue& queue, Seconds ours_queued, Seconds others_queued) const {
  return (queue.used_by_us + ours_queued) * (1 - spec_.share) <=
         (queue.used_by_others + others_queued) * spec_.share;
}

// Endangered tasks first, earliest deadline first. Then the project that is behind on its share.
Client::Task* Client::pick(Queue& queue) const {
  const bool our_turn = is_our_turn(queue);
  const auto rank = [&](const Task& task) {
    return std::tuple(!task.endangered, task.endangered ? task.deadline : TimePoint{},
                      task.slice_left <= Seconds{}, task.ours != our_turn);
  };
  Task* best = nullptr;
  for (Task& task : queue.tasks) {
    if (task.ran || task.done) continue;
    if (!queue.has_endangered && spec_.share == 1) return &task;
    if (best == nullptr || rank(task) < rank(*best)) best = &task;
  }
  return best;
}

void Client::begin_step(TimePoint now, Seconds step) {
  const double fading = std::exp2(-(step / usage_half_life));
  for (Queue& queue : queues_) {
    if (!queue.has_apps || !attached_) continue;
    for (const Seconds unused : queue.unused) totals_.idle += unused;
    queue.unused.assign(static_cast<std::size_t>(queue.instances), step);
    totals_.available += step * queue.instances;
    queue.used_by_us *= fading;
    queue.used_by_others *= fading;
    for (Task& task : queue.tasks) {
      task.ran = false;
      if (task.ours && task.elapsed == Seconds{} && now > task.deadline) {
        finish(task, exit_status::unstarted_and_late, now);
      }
    }
  }
}

void Client::compute(TimePoint now) {
  for (Queue& queue : queues_) {
    while (!queue.unused.empty()) {
      Task* task = pick(queue);
      if (task == nullptr) break;
      Seconds& budget = queue.unused.back();
      budget -= run(*task, queue, budget, now);
      if (budget <= Seconds{}) queue.unused.pop_back();
    }
    if (std::erase_if(queue.tasks, [](const Task& task) { return task.done; }) > 0)
      planned_at_ = {};
  }
}

// Returns the time that it took.
Seconds Client::run(Task& task, Queue& queue, Seconds budget, TimePoint now) {
  const Seconds limit = task.ours ? task.bound / speeds_.at(task.version) : task.true_time;
  const Seconds left = std::max(Seconds{}, std::min(task.true_time, limit) - task.elapsed);
  const Seconds spent = std::min(left, budget);
  task.elapsed += spent;
  task.ran = true;
  task.done = left <= budget;
  (task.ours ? queue.used_by_us : queue.used_by_others) += spent;
  if (!task.ours) {
    task.slice_left = (task.slice_left > Seconds{} ? task.slice_left : hour) - spent;
    return spent;
  }
  if (task.in_batch) totals_.by_result[task.result] += spent;

  totals_.computed += spent;
  totals_.regretted += spent * task.regret;
  if (task.endangered) totals_.urgent += spent;
  if (task.done) {
    finish(task, limit < task.true_time ? exit_status::time_limit : task.exit_status, now);
    queue.backoff = {};
    queue.backoff_ends = {};
  }
  return spent;
}

void Client::finish(Task& task, int exit_status, TimePoint now) {
  task.done = true;
  if (exit_status == 0 && !dcf_off_) correct_dcf(task);
  if (exit_status == exit_status::time_limit) ++totals_.killed;
  // Reports wait an hour for company, unless the deadline is near.
  const TimePoint latest = task.deadline - now < one_day ? now : later(now, hour);
  report_by_ = unreported_.empty() ? latest : std::min(report_by_, latest);
  unreported_.emplace_back(task, exit_status == 0);
  request_.reports.push_back({.name = std::to_string(number(task.result)),
                              .client_state = exit_status == 0 ? 5 : 3,
                              .exit_status = exit_status,
                              .elapsed = task.elapsed});
}

void Client::correct_dcf(const Task& task) {
  const double raw = task.elapsed / uncorrected(task);
  const double against_estimate = raw / request_.dcf;
  double pace = against_estimate < 0.1 ? 0.01 : 0.1;
  if (against_estimate > 1.1) pace = 1;
  request_.dcf = std::clamp(std::lerp(request_.dcf, raw, pace), 0.01, 100.0);
}

void Client::plan(TimePoint now) {
  planned_at_ = now;
  for (Queue& queue : queues_) {
    std::vector<Queued> view;
    view.reserve(queue.tasks.size());
    for (const Task& task : queue.tasks) {
      view.push_back({task.ours, remaining(task) / spec_.availability,
                      task.deadline - now - spec_.buffer_min});
    }
    queue.forecast = look_ahead(view, queue.instances, spec_.share,
                                std::max(least_buffer, spec_.buffer_min) + spec_.buffer_extra);
    for (std::size_t i = 0; i < view.size(); ++i) queue.tasks[i].endangered = view[i].endangered;
    queue.has_endangered = std::ranges::any_of(view, &Queued::endangered);
  }
}

// The project that is behind is asked for the whole shortfall, whatever its share.
Demand Client::fetch(Queue& queue, TimePoint now, bool calling_anyway) {
  Demand demand = queue.forecast.demand;
  const bool running_low = queue.forecast.saturated < std::max(least_buffer, spec_.buffer_min);
  if (!queue.has_apps || demand.seconds.value == 0 || !(running_low || calling_anyway)) return {};

  Seconds ours{};
  Seconds others{};
  for (const Task& task : queue.tasks) (task.ours ? ours : others) += remaining(task);
  if (is_our_turn(queue, ours, others) && (calling_anyway || now >= queue.backoff_ends) &&
      queue.tasks.size() < most_tasks) {
    if (!dcf_off_ && (request_.dcf < 0.02 || request_.dcf > 80)) demand.seconds = {1};
    return demand;
  }
  if (spec_.share == 1 || !running_low) return {};
  for (; demand.open(); demand.instances -= {1}) {
    Task& task = queue.tasks.emplace_back();
    task.ours = false;
    task.true_time = other_task;
    demand.seconds -= Instances{1} * (other_task / spec_.availability);
  }
  planned_at_ = {};
  return {};
}

const Request* Client::poll(TimePoint now) {
  if (now - planned_at_ >= hour) plan(now);
  const bool must_call =
      (!unreported_.empty() && now >= report_by_) || (next_contact_ && now >= *next_contact_);
  // Its request must be up to date.
  if (must_call && planned_at_ != now) plan(now);
  for (Resource resource = 0; resource < queues_.size(); ++resource) {
    request_.demands[resource] = attached_ ? fetch(queues_[resource], now, must_call) : Demand{{1}};
  }
  if (!must_call && !request_.wants_work()) return nullptr;

  auto& listed = request_.tasks.emplace();
  for (const Queue& queue : queues_) {
    for (const Task& task : queue.tasks) {
      if (task.ours) listed.push_back({std::to_string(number(task.result))});
    }
  }
  ++request_.sequence;
  ++totals_.requests;
  return &request_;
}

void Client::count_delivery(std::span<const Delivery> tasks, Resource resource) {
  Seconds sent{};
  Seconds last{};
  for (const Delivery& task : tasks) {
    if (task.resource != resource) continue;
    sent += last = task.true_time;
    totals_.estimate_errors.push_back(std::abs((remaining({task}) / task.true_time) - 1));
  }
  const Seconds asked = request_.demands[resource].seconds / Instances{1} * spec_.availability;
  totals_.sent += sent;
  totals_.oversent += std::max(Seconds{}, sent - last - asked);
}

void Client::drop_unneeded(const Response& response, TimePoint now) {
  for (Queue& queue : queues_) {
    for (Task& task : queue.tasks) {
      if (task.ours && task.elapsed == Seconds{} &&
          std::ranges::count(response.unneeded, task.result) > 0)
        finish(task, exit_status::aborted_by_project, now);
    }
    std::erase_if(queue.tasks, [](const Task& task) { return task.done; });
  }
}

void Client::receive(const Response& response, TimePoint now) {
  for (const auto& [task, succeeded] : unreported_) {
    ++totals_.ended;
    if (now > task.deadline) ++totals_.late;
    if (now <= task.deadline && succeeded) totals_.useful += task.true_time * (1 - task.regret);
  }
  unreported_.clear();
  request_.reports.clear();
  if (dcf_off_) request_.dcf = 1;
  dcf_off_ = response.dont_use_dcf;

  // A version's new speed applies to the tasks that are already here, too.
  for (const Delivery& task : response.tasks) speeds_[task.version] = task.speed;
  for (Resource resource = 0; resource < queues_.size(); ++resource) {
    Queue& queue = queues_[resource];
    const std::size_t had = queue.tasks.size();
    for (const Delivery& task : response.tasks) {
      if (task.resource == resource) queue.tasks.push_back({task});
    }
    count_delivery(response.tasks, resource);
    queue.has_apps = std::ranges::count(response.without_apps, resource) == 0;
    if (queue.tasks.size() > had) {
      queue.backoff = {};
    } else if (attached_ && request_.demands[resource].open()) {
      queue.backoff = std::clamp(queue.backoff * 2, first_backoff, one_day);
      queue.backoff_ends =
          later(now, queue.backoff * boost::random::uniform_real_distribution<>(0.5, 1.5)(rng_));
    }
  }
  drop_unneeded(response, now);
  next_contact_.reset();
  if (response.next_contact > Seconds{}) next_contact_ = later(now, response.next_contact);
  attached_ = true;
  plan(now);
}

void Client::stop(TimePoint now, bool vanished) {
  for (const Queue& queue : queues_) {
    for (const Task& task : queue.tasks) {
      if (!task.ours) continue;
      if (task.in_batch && !vanished && task.elapsed > Seconds{})
        totals_.by_result[task.result] = task.true_time;
      const int late = !vanished && now > task.deadline ? 1 : 0;
      totals_.abandoned += vanished ? 1 : 0;
      totals_.ended += late;
      totals_.late += late;
    }
  }
}

}  // namespace allot::simulator
