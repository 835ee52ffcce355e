#include "cli/simulate.h"

#include <future>

#include <fmt/format.h>

#include "cli/output.h"
#include "simulator/chart.h"
#include "simulator/run.h"

namespace allot::cli {
namespace {

using simulator::Rules;

constexpr int trace_one_in = 100;

// Enough to put the same question to another scheduler.
Json describe_decision(const policy::Snapshot& snapshot, const Plan& plan) {
  const Request& request = snapshot.request;
  const Host& host = request.host;
  Json line{
      {"host", number(snapshot.host.id)},  {"client", request.client_version}, {"cpus", host.cpus},
      {"p_fpops", host.cpu_speed.value},   {"on_frac", host.uptime.on},        {"dcf", request.dcf},
      {"apps", snapshot.preferences.apps}, {"held", snapshot.held.size()}};
  for (const Gpu& gpu : host.gpus)
    line["gpus"].push_back({{"count", gpu.count}, {"peak_flops", gpu.peak.value}});
  for (const Demand& demand : request.demands) {
    line["demands"].push_back({{"seconds", demand.seconds.value},
                               {"instances", demand.instances.value},
                               {"estimated_delay", demand.busy.count()}});
  }
  for (const auto& [id, app] : snapshot.catalog.apps) {
    for (const AppVersion& version : app.versions) {
      line["versions"].push_back({{"id", version.id},
                                  {"app", id},
                                  {"number", version.number},
                                  {"plan_class", version.plan_class},
                                  {"pfc_n", version.pfc_samples},
                                  {"pfc_avg", version.pfc_mean}});
    }
  }
  for (const auto& [version, host_version] : snapshot.host_versions) {
    line["standings"].push_back({{"version", version},
                                 {"pfc_n", host_version.pfc.count},
                                 {"pfc_avg", host_version.pfc.mean},
                                 {"et_n", host_version.seconds_per_flop.count},
                                 {"et_avg", host_version.seconds_per_flop.mean},
                                 {"max_jobs_per_day", host_version.daily_quota},
                                 {"n_jobs_today", host_version.sent_today},
                                 {"consecutive_valid", host_version.consecutive_valid}});
  }
  line["tasks"] = Json::array();
  for (const Task& task : plan.tasks) {
    const Candidate& candidate = plan.candidates[task.candidate];
    line["tasks"].push_back({{"version", candidate.id},
                             {"flops", candidate.speed.expected.value},
                             {"resent", task.resent}});
  }
  return line;
}

// Enough to work out the clairvoyant schedule again. Times are in seconds from the run's start.
std::string trace_of_world(const simulator::Scenario& scenario, const simulator::World& world) {
  std::string trace;
  for (std::size_t i = 0; i < world.hosts.size(); ++i) {
    const simulator::WorldHost& host = world.hosts[i];
    Json on = Json::array();
    for (const auto& period : host.schedule.periods())
      on.push_back({period.from.count(), period.to.count()});
    trace += Json{{"record", "host"},
                  {"host", i + 1},
                  {"cpus", host.spec.cpus},
                  {"flops", simulator::batch_speed(scenario, host).value},
                  {"on", on}}
                 .dump() +
             '\n';
  }
  for (std::size_t i = 0; i < world.batches.size(); ++i) {
    const simulator::WorldBatch& batch = world.batches[i];
    Json sizes = Json::array();
    for (const Fpops job : batch.jobs) sizes.push_back(job.value);
    trace += Json{{"record", "jobs"},
                  {"batch", i},
                  {"submitted", batch.submitted.count()},
                  {"quorum", batch.quorum},
                  {"fpops", sizes}}
                 .dump() +
             '\n';
  }
  return trace;
}

std::string trace_of_batches(const simulator::BatchRecord& record, std::string_view rules) {
  std::string trace;
  for (std::size_t i = 0; i < record.batches.size(); ++i) {
    const auto& batch = record.batches[i];
    trace += Json{{"record", "batch"},
                  {"rules", rules},
                  {"batch", i},
                  {"seconds", batch.time.count()},
                  {"optimal_seconds", batch.best_time.count()},
                  {"time_left_error", batch.error_at_half ? Json(*batch.error_at_half) : Json()}}
                 .dump() +
             '\n';
  }
  for (const auto& task : record.tasks) {
    trace += Json{{"record", "task"},
                  {"rules", rules},
                  {"batch", task.batch},
                  {"job", task.job},
                  {"host", number(task.host)},
                  {"sent", task.sent.count()},
                  {"received", task.received ? Json(task.received->count()) : Json()},
                  {"computed_seconds", task.computed.count()},
                  {"counted", task.counted}}
                 .dump() +
             '\n';
  }
  return trace;
}

struct Outcome : simulator::Run {
  std::string trace;
};

Outcome run_under(Rules rules, const simulator::Scenario& scenario, const Simulation& wanted) {
  Outcome outcome;
  int decisions = 0;
  const std::string_view name = rules == Rules::allot ? "allot" : "stock";
  static_cast<simulator::Run&>(outcome) = simulator::simulate(
      scenario, rules, wanted.seed, [&](const policy::Snapshot& snapshot, const Plan& plan) {
        if (wanted.trace.empty() || !snapshot.request.wants_work() ||
            decisions++ % trace_one_in != 0)
          return;
        Json line = describe_decision(snapshot, plan);
        line["rules"] = name;
        outcome.trace += line.dump() + '\n';
      });
  if (!wanted.trace.empty()) outcome.trace += trace_of_batches(outcome.batches, name);
  return outcome;
}

}  // namespace

void simulate(const Context& context, const Simulation& wanted) {
  const simulator::Scenario scenario =
      wanted.scenario.empty()
          ? simulator::read_scenario(simulator::default_scenario(), "default.xml")
          : simulator::read_scenario(read_file(wanted.scenario), wanted.scenario);
  auto baseline =
      std::async(std::launch::async, [&] { return run_under(Rules::stock, scenario, wanted); });
  const Outcome allot = run_under(Rules::allot, scenario, wanted);
  const Outcome stock = baseline.get();
  const bool has_batches = !scenario.batches.empty();
  if (!wanted.svg.empty()) {
    write_file(wanted.svg, has_batches ? simulator::draw_progress(allot.batches, stock.batches)
                                       : simulator::draw_svg(allot.metrics, stock.metrics));
  }
  if (!wanted.trace.empty())
    write_file(wanted.trace, (has_batches ? trace_of_world(scenario, allot.world) : "") +
                                 allot.trace + stock.trace);

  constexpr std::string_view row = "{:<26}{:>10}{:>10}";
  std::string text = fmt::format(row, "", "Allot", "stock");
  Json json{{"seed", wanted.seed}};
  for (std::size_t i = 0; i < allot.metrics.size(); ++i) {
    const simulator::Metric& ours = allot.metrics[i];
    const simulator::Metric& theirs = stock.metrics[i];
    text +=
        '\n' + fmt::format(row, ours.label, simulator::display(ours), simulator::display(theirs));
    json["allot"][std::string(ours.key)] = ours.value;
    json["stock"][std::string(ours.key)] = theirs.value;
  }
  print(context, json, text);
}

}  // namespace allot::cli
