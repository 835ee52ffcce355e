#include "simulator/batches/batch_server.h"

#include <algorithm>

#include "policy/batches/foresight.h"

namespace allot::simulator {
namespace {

const HostSpec& spec_of_host(const World& world, HostId host) {
  return world.hosts[static_cast<std::size_t>(number(host) - 1)].spec;
}

}  // namespace

void BatchServer::advance(TimePoint now) {
  for (std::size_t next = tables_.batches().size();
       next < world_.batches.size() && later(epoch, world_.batches[next].submitted) <= now;
       ++next) {
    tables_.submit(world_.batches[next], now);
  }
  tables_.time_out(now);
  if (rules_ == Rules::stock) acceleration_.run_if_due(tables_, now);
  outlooks_.clear();
  for (std::size_t batch = 0; batch < tables_.batches().size(); ++batch) {
    if (tables_.batches()[batch].is_done()) continue;
    if (rules_ == Rules::allot && scenario_.allot.finish_batches) {
      look_after(batch, fleet_at(now), now);
    } else {
      predict(batch, {}, now);
    }
  }
}

FleetSize BatchServer::fleet_at(TimePoint now) const {
  FleetSize fleet;
  for (const auto& [host, time] : contacts_) {
    if (now - time > one_day) continue;
    ++fleet.hosts;
    fleet.cpus += spec_of_host(world_, host).cpus;
  }
  return fleet;
}

void BatchServer::look_after(std::size_t batch, FleetSize fleet, TimePoint now) {
  BatchView view = tables_.view_of(batch);
  view.fleet = fleet;
  if (!view.is_near_its_end()) view.flights.clear();
  for (const auto& [host, time] : contacts_) {
    const HostSpec& spec = spec_of_host(world_, host);
    view.hosts.emplace_hint(view.hosts.end(), host,
                            BatchView::Host{time, spec.cpus, spec.availability});
  }
  policy::Foresight foresight = policy::foresee(view, scenario_.next_rpc_delay, now);
  BatchOutlook& outlook = foresight.outlook;
  const std::set<Mechanism>& without = scenario_.without;
  if (without.contains(Mechanism::pacing)) outlook.unsent = 1e18;
  if (without.contains(Mechanism::slow_hosts)) outlook.longest = Seconds::max();
  if (without.contains(Mechanism::backups)) foresight.backups.clear();
  if (without.contains(Mechanism::calls)) outlook.interval = scenario_.next_rpc_delay;
  outlooks_[static_cast<int>(batch) + 1] = outlook;
  for (const Backup& backup : foresight.backups) tables_.add_copy(JobTables::index_of(backup.job));
  predict(batch, outlook.tail, now);
}

void BatchServer::predict(std::size_t batch, Seconds tail, TimePoint now) {
  const JobTables::Batch& row = tables_.batches()[batch];
  if (2 * row.ends.size() < row.size || predictions_.contains(batch)) return;
  const auto ended = std::ssize(row.ends);
  const std::int64_t window = jobs_for_a_rate(ended);
  const TimePoint since = ended > window ? *(row.ends.end() - window - 1) : row.submitted;
  const auto count = row.ends.end() - std::ranges::lower_bound(row.ends, since);
  // The jobs that ended at `since` did so in the step before it.
  const double rate = static_cast<double>(count) / (now - since + scenario_.step).count();
  predictions_[batch] = {now,
                         time_left(static_cast<double>(row.size - row.ends.size()), rate, tail)};
}

std::optional<BatchServer::Prediction> BatchServer::prediction_for(std::size_t batch) const {
  const auto found = predictions_.find(batch);
  return found == predictions_.end() ? std::nullopt : std::optional(found->second);
}

void BatchServer::note_receipt(const Receipt& receipt, HostId host, TimePoint sent, TimePoint now) {
  const bool succeeded = receipt.ending.outcome == Outcome::success;
  const JobTables::Job* job = tables_.job_of(receipt.ending.result);
  if (succeeded && rules_ == Rules::stock)
    acceleration_.note_success(job != nullptr ? static_cast<int>(job->batch) + 1 : 0, host,
                               now - sent);
  if (job != nullptr) tables_.note_report(receipt.ending.result, succeeded, receipt.elapsed, now);
}

std::vector<SendableResult> BatchServer::offers_for(HostId host, const Demand& demand) const {
  if (!demand.open()) return {};
  const Seconds each = scenario_.apps.front().estimate / spec_of_host(world_, host).cpu_speed;
  const double plenty = 2 * ((demand.seconds.value / each.count()) + demand.instances.value + 1);
  return tables_.offers_for(host, static_cast<std::size_t>(plenty),
                            acceleration_.suits_hurried_jobs(host));
}

bool BatchServer::is_done() const {
  return tables_.batches().size() == world_.batches.size() &&
         std::ranges::all_of(tables_.batches(), &JobTables::Batch::is_done);
}

}  // namespace allot::simulator
