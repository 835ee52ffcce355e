#include "simulator/server.h"

#include <algorithm>
#include <cmath>

#include <boost/random/normal_distribution.hpp>

#include "policy/decide.h"
#include "policy/estimates/learning.h"
#include "policy/hosts/quota.h"
#include "policy/versions/usage.h"
#include "simulator/stock_rules.h"

namespace allot::simulator {
namespace {

constexpr int jobs_per_app = 1000;
constexpr Seconds early_exit{4};

// The validator's average: a plain mean at first and then a fading one. Returns the weight that the
// sample was given.
double average(double sample, double& count, double& mean, double plain_until, double weight) {
  if (mean > 0) sample = std::min(sample, 10 * mean);
  if (++count < plain_until) weight = 1 / count;
  mean += weight * (sample - mean);
  return weight;
}

}  // namespace

Server::Server(const Scenario& scenario, const World& world, Rules rules, std::uint64_t seed,
               Observer observer)
    : scenario_(scenario),
      rules_(rules),
      observer_(std::move(observer)),
      rng_(seed),
      releases_(scenario, rules, world.hosts.size()),
      batches_(scenario, world, rules) {
  for (const WorldHost& host : world.hosts) {
    const HostId id{std::ssize(hosts_) + 1};
    hosts_.push_back({&host.spec, host.true_speed, {.id = id, .user = UserId{number(id)}}});
  }
  catalog_.platforms = {platform};
  queues_.resize(scenario.apps.size());
  for (int round = 0; round < jobs_per_app; ++round) {
    for (std::size_t i = 0; i < scenario.apps.size(); ++i) {
      const AppSpec& app = scenario.apps[i];
      const AppId id{static_cast<std::int64_t>(i) + 1};
      const SendableResult job{.result = ResultId{++last_result_},
                               .workunit = WorkunitId{last_result_},
                               .app = id,
                               .estimate = app.estimate,
                               .bound = app.estimate * app.bound_ratio,
                               .delay_bound = app.deadline};
      if (round == 0) {
        catalog_.apps[id] = {.id = id, .name = app.name, .title = app.name};
        queues_[i] = {bucket_of(job), job, job};
      }
      queues_[i].jobs.push_back(job);
      jobs_.push_back(job);
    }
  }
}

void Server::advance(Seconds age) {
  releases_.advance(catalog_, age);
  batches_.advance(later(epoch, age));
}

void Server::time_out(policy::Snapshot& snapshot) const {
  std::erase_if(snapshot.held, [&](const HeldTask& task) {
    if (task.deadline >= snapshot.now) return false;
    policy::adjust_quota(snapshot.host_versions[task.version], {.outcome = Outcome::no_reply},
                         scenario_.stock);
    return true;
  });
}

void Server::validate(const Receipt& receipt, HostRow& host) {
  const Ending& ending = receipt.ending;
  const auto peak = host.peaks.extract(ending.result);
  if (ending.outcome != Outcome::success) return;
  host.judgements[ending.result] = Sample::State::valid;

  const double time = receipt.elapsed.count() / receipt.estimate.value;
  const double pfc = time * peak.mapped().value;
  HostAppVersion& host_version = host.host_versions[ending.version];
  ++host_version.daily_quota;
  ++host_version.consecutive_valid;
  average(pfc, host_version.pfc.count, host_version.pfc.mean, 20, 0.01);
  const double weight = average(time, host_version.seconds_per_flop.count,
                                host_version.seconds_per_flop.mean, 20, 0.01);
  host_version.seconds_per_flop.variance =
      std::lerp(host_version.seconds_per_flop.variance,
                std::pow(time - host_version.seconds_per_flop.mean, 2), weight);

  AppVersion& version =
      *std::ranges::find(catalog_.apps.at(ending.app).versions, ending.version, &AppVersion::id);
  average(pfc, version.pfc_samples, version.pfc_mean, 100, 0.001);
}

Flops Server::true_speed(const AppVersion& version, const HostRow& host) const {
  const Flops hardware =
      version.processor == Processor::cpu ? host.spec->cpu_speed : host.spec->gpu_peak;
  return hardware * host.true_speed * releases_.spec_of(version.id).speed;
}

Delivery Server::send(Task task, const Candidate& candidate, const policy::Snapshot& snapshot,
                      HostRow& host) {
  const JobTables::Job* of_batch = batches_.tables().job_of(task.job.result);
  if (!task.resent && of_batch != nullptr)
    batches_.tables().note_sent(task.job.result, host.record.id, candidate.usage.peak,
                                snapshot.now);
  if (!task.resent && of_batch == nullptr) task.job.result = ResultId{++last_result_};
  const SendableResult& job = task.job;
  const std::string name = std::to_string(number(job.result));
  std::erase_if(host.held,
                [&](const HeldTask& held) { return task.resent && held.job.result == job.result; });
  host.held.push_back({job, name, candidate.id, snapshot.now, task.deadline});
  host.peaks[job.result] = candidate.usage.peak;
  host.results[name] = {.id = job.result,
                        .app = job.app,
                        .version = candidate.id,
                        .name = name,
                        .state = ServerState::in_progress,
                        .host = host.record.id,
                        .sent = snapshot.now,
                        .estimate = job.estimate};

  const Flops speed = true_speed(*candidate.version, host);
  Flops fastest = speed;
  for (const AppVersion& other : candidate.app->versions) {
    if (other.newest && other.processor == candidate.version->processor && other.definition &&
        !policy::fit(*other.definition, other.platform, snapshot, rng_).refusal) {
      fastest = std::max(fastest, true_speed(other, host));
    }
  }
  const AppSpec& app = scenario_.apps[static_cast<std::size_t>(number(job.app) - 1)];
  const Seconds time =
      (of_batch != nullptr ? of_batch->size : job.estimate * draw_size(app, rng_)) / speed;
  return {.result = job.result,
          .resource = candidate.usage.resource,
          .version = candidate.id,
          .speed = candidate.speed.expected,
          .estimate = task.estimate,
          .bound = task.bound,
          .deadline = task.deadline,
          .true_time =
              of_batch == nullptr && policy::happens(app.early_exits, rng_) ? early_exit : time,
          .regret = 1 - (speed / fastest),
          .in_batch = of_batch != nullptr,
          .exit_status = releases_.note_sent(host.record.id, *host.spec, host.held.back(), rng_)};
}

Response Server::serve(HostId id, const Request& request, TimePoint now) {
  HostRow& host = hosts_.at(static_cast<std::size_t>(number(id) - 1));
  Loaded loaded = load(host, request, now);
  const Plan plan = decide(loaded.snapshot);
  if (observer_) observer_(loaded.snapshot, plan);
  return commit(loaded, plan, host);
}

Server::Loaded Server::load(HostRow& host, const Request& request, TimePoint now) const {
  policy::Snapshot snapshot{
      .request = request,
      .catalog = catalog_,
      .settings = rules_ == Rules::allot ? scenario_.allot : scenario_.stock,
      .now = now,
      .user = host.record.user,
      .host = host.record,
      .computing = {.buffer_min = host.spec->buffer_min, .buffer_extra = host.spec->buffer_extra},
      .preferences = {.apps = host.spec->apps},
      .host_versions = host.host_versions,
      .runtimes = host.runtimes,
      .held = host.held};
  snapshot.outlooks = &batches_.outlooks();
  time_out(snapshot);
  policy::roll_day(snapshot);
  policy::Intake intake = policy::take_reports(snapshot, host.results);
  std::vector<Vote> new_votes;
  if (rules_ == Rules::allot) {
    new_votes = policy::learn(snapshot, host.judgements, intake.receipts);
    std::vector<Vote> votes = votes_;
    policy::cast_votes(votes, new_votes);
    policy::take_votes(snapshot, votes);
  }
  return {std::move(snapshot), std::move(intake), std::move(new_votes)};
}

Plan Server::decide(const policy::Snapshot& snapshot) {
  const policy::Rng rng(rng_());
  const auto decide_on = [&](std::span<const SendableResult> jobs,
                             std::span<const JobQueue> queues) {
    return rules_ == Rules::stock ? decide_as_stock(snapshot, jobs, rng)
                                  : policy::decide(snapshot, {queues, {}, {}}, rng);
  };
  if (scenario_.batches.empty() || snapshot.now - epoch < scenario_.history)
    return decide_on(jobs_, queues_);
  JobQueue queue = {queues_.front().bucket, jobs_.front(), jobs_.front(),
                    batches_.offers_for(snapshot.host.id, snapshot.request.demands[cpu_resource])};
  return decide_on(queue.jobs, {&queue, 1});
}

Response Server::commit(Loaded& loaded, const Plan& plan, HostRow& host) {
  policy::Snapshot& snapshot = loaded.snapshot;
  const TimePoint now = snapshot.now;
  policy::cast_votes(votes_, loaded.new_votes);
  host.record.last_contact = now;
  host.host_versions = plan.host_versions;
  host.runtimes = std::move(snapshot.runtimes);
  host.held = snapshot.held;
  for (const Expiry& expiry : plan.expiries) {
    std::ranges::find(host.held, expiry.name, &HeldTask::name)->deadline = later(now, Seconds{-1});
  }
  Response response{.dont_use_dcf = plan.dont_use_dcf,
                    .without_apps = policy::resources_without_apps(snapshot)};
  for (const Task& task : plan.tasks) {
    response.tasks.push_back(send(task, plan.candidates[task.candidate], snapshot, host));
  }
  host.judgements.clear();
  for (const Receipt& receipt : loaded.intake.receipts) {
    validate(receipt, host);
    releases_.note_ending(host.record.id, receipt.ending);
    batches_.note_receipt(receipt, host.record.id, host.results.at(receipt.report->name).sent, now);
  }
  batches_.note_contact(host.record.id, now);
  for (const HeldTask& task : snapshot.held) {
    const JobTables::Job* job = batches_.tables().job_of(task.job.result);
    if (job != nullptr && job->is_done() && snapshot.settings.send_aborts)
      response.unneeded.push_back(task.job.result);
  }
  response.next_contact =
      plan.call_interval > Seconds{} ? plan.call_interval : scenario_.next_rpc_delay;
  return response;
}

}  // namespace allot::simulator
