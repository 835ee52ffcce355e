#include "cli/simulate.h"

#include <future>

#include <fmt/format.h>

#include "cli/output.h"
#include "simulator/chart.h"
#include "simulator/run.h"

namespace allot::cli {
namespace {

using simulator::Metrics;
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

struct Outcome {
  Metrics metrics;
  std::string trace;
};

Outcome run_under(Rules rules, const simulator::Scenario& scenario, const Simulation& wanted) {
  Outcome outcome;
  int decisions = 0;
  outcome.metrics = simulator::simulate(
      scenario, rules, wanted.seed, [&](const policy::Snapshot& snapshot, const Plan& plan) {
        if (wanted.trace.empty() || !snapshot.request.wants_work() ||
            decisions++ % trace_one_in != 0)
          return;
        Json line = describe_decision(snapshot, plan);
        line["rules"] = rules == Rules::allot ? "allot" : "stock";
        outcome.trace += line.dump() + '\n';
      });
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
  if (!wanted.svg.empty())
    write_file(wanted.svg, simulator::draw_svg(allot.metrics, stock.metrics));
  if (!wanted.trace.empty()) write_file(wanted.trace, allot.trace + stock.trace);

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
