#include "benchmark/load.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <stdexcept>
#include <thread>

#include "benchmark/testbed.h"

namespace allot::benchmark {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

// Returns how many tasks it should have after its call.
int finish_some(fleet::Computer& computer, const Load& load) {
  if (!load.polls) {
    computer.finish_all(0, task_seconds);
    return load.tasks;
  }
  for (int i = 0; i < load.tasks && !computer.tasks.empty(); ++i) {
    computer.finished.push_back({computer.tasks.front(), 0, task_seconds});
    computer.workload.erase(computer.tasks.front());
    computer.tasks.erase(computer.tasks.begin());
  }
  return computer.cpus;
}

void call(Server& server, fleet::Computer& computer, const Load& load, Traffic& traffic) {
  const int wanted = prepare_call(computer, load);
  const std::string request = computer.request();

  const auto start = Clock::now();
  std::string response = server.answer(request);
  traffic.latencies.push_back(seconds_since(start));

  const fleet::Reply reply(std::move(response));
  if (!reply.is_whole() || reply["project_is_down"]) {
    throw std::runtime_error("the scheduler answered:\n" + reply.text());
  }
  computer.accept(reply);
  if (std::ssize(computer.tasks) >= wanted) ++traffic.filled;
}

}  // namespace

int prepare_call(fleet::Computer& computer, const Load& load) {
  static const std::string stderr_text(600, '.');
  const int wanted = finish_some(computer, load);
  const int tasks = wanted - static_cast<int>(computer.tasks.size());
  for (fleet::FinishedTask& task : computer.finished) task.stderr_text = stderr_text;
  // Asking by instances gets the same number whatever the scheduler has learnt of the speed.
  computer.instances = tasks;
  computer.seconds = std::min(1, tasks);
  return wanted;
}

Traffic drive(Server& server, std::span<fleet::Computer> computers, const Load& load) {
  const auto lanes = static_cast<std::size_t>(load.in_flight);
  const auto start = Clock::now();
  std::vector<std::future<Traffic>> parts;
  parts.reserve(lanes);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    parts.push_back(std::async(std::launch::async, [&, lane] {
      Traffic traffic;
      for (int round = 0; round < load.rounds; ++round) {
        for (std::size_t i = lane; i < computers.size(); i += lanes) {
          const double turn =
              (round * static_cast<double>(computers.size())) + static_cast<double>(i);
          if (load.rate > 0) std::this_thread::sleep_until(start + Seconds{turn / load.rate});
          call(server, computers[i], load, traffic);
        }
      }
      return traffic;
    }));
  }

  Traffic total;
  for (std::future<Traffic>& part : parts) {
    const Traffic traffic = part.get();
    total.filled += traffic.filled;
    total.latencies.insert(total.latencies.end(), traffic.latencies.begin(),
                           traffic.latencies.end());
  }
  total.seconds = seconds_since(start);
  std::ranges::sort(total.latencies);
  return total;
}

}  // namespace allot::benchmark
