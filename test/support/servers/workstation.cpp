#include "support/servers/workstation.h"

#include <algorithm>
#include <tuple>

namespace allot::test {

Workstation::Workstation(fleet::Computer base) : computer(std::move(base)) {
  computer.obedient = true;
}

std::set<std::string> Workstation::running(TimePoint now) const {
  constexpr double margin = 180;
  std::vector<std::tuple<bool, double, bool, std::string>> order;
  for (const auto& [name, task] : computer.workload) {
    const bool safe = static_cast<double>(number(now)) + task.remaining < task.deadline - margin;
    order.emplace_back(safe, safe ? 0 : task.deadline, !elapsed_.contains(name), name);
  }
  std::ranges::sort(order);

  std::set<std::string> chosen;
  double idle = computer.cpus;
  for (const auto& entry : order) {
    if (idle <= 0) break;
    idle -= computer.workload.at(std::get<std::string>(entry)).cpus;
    chosen.insert(std::get<std::string>(entry));
  }
  return chosen;
}

std::string Workstation::request() {
  double idle = computer.cpus;
  for (const auto& [name, task] : computer.workload) idle -= task.cpus;
  computer.instances = std::max(0.0, idle);
  computer.seconds = 180 * computer.instances;
  return computer.request();
}

void Workstation::accept(const fleet::Reply& reply) {
  computer.accept(reply);
  for (const xml::Element& job : reply.all("workunit")) {
    for (const xml::Element& result : reply.all("result")) {
      if (result["wu_name"].text() != job["name"].text()) continue;
      fleet::TaskProgress& task = computer.workload.at(result["name"].text());
      task.cpus = result["plan_class"].text() == "pair" ? 2 : 1;
      task.remaining = job["rsc_fpops_est"].number().value_or(0) / computer.speed / task.cpus;
    }
  }
  for (const std::string& task : reply.each("result_abort", "name")) {
    if (computer.workload.contains(task)) finish(task, 202);
  }
}

void Workstation::work(TimePoint now, Seconds time) {
  for (const std::string& name : running(now)) {
    elapsed_[name] += time.count();
    double& remaining = computer.workload.at(name).remaining;
    remaining -= pace * time.count();
    if (remaining <= 0) finish(name);
  }
}

void Workstation::finish(const std::string& task, int exit_status) {
  computer.finished.push_back({task, exit_status, elapsed_[task]});
  computer.workload.erase(task);
  std::erase(computer.tasks, task);
}

}  // namespace allot::test
