#include "fuzz/targets.h"

#include <cmath>
#include <stdexcept>

#include "base/subprocess.h"
#include "project/init.h"
#include "support/cards.h"

namespace allot::fuzz {

void expect(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error("expected that " + std::string(what));
}

test::Scenario busy_scenario(const std::vector<std::string>& classes) {
  test::Scenario scenario;
  for (const std::string& name : classes) scenario.add_version(name);
  scenario.add_jobs(3);
  scenario.add_jobs(3, 50'000, {.memory = gigabyte, .disk = gigabyte, .delay_bound = one_day});
  scenario.hold(2, VersionId{1});
  scenario.returned(VersionId{1}, 2, 900);
  scenario.computer.seconds = 3000;
  scenario.computer.gpus_xml = test::nvidia().xml() + test::amd().xml();
  return scenario;
}

void expect_sound(const test::Decision& decision) {
  expect(decision.reply.is_whole(), "the reply is whole");
  expect(decision.reply.tasks().size() == decision.count(), "the reply has the plan's tasks");
  for (const Task& task : decision.plan.tasks) {
    const Candidate& candidate = decision.plan.candidates.at(task.candidate);
    for (const double figure :
         {task.duration.count(), task.estimate.value, task.bound.value,
          candidate.speed.expected.value, candidate.usage.instances().value}) {
      expect(std::isfinite(figure) && figure > 0, "a task's figures are finite and positive");
    }
  }
}

std::string with_odd_number(std::string input, std::mt19937& random) {
  static constexpr auto odd = std::to_array<std::string_view>(
      {"0", "-1", "0.5", "1e-9", "1e-30", "1e-320", "65536", "2147483647", "1e12", "1e19", "1e30",
       "1e200", "1e308", "-1e308", "nan"});
  const std::size_t start = input.find_first_of("0123456789", random() % (input.size() + 1));
  if (start == std::string::npos) return input;
  const std::size_t from = input.find_last_not_of("0123456789.e+-", start) + 1;
  return input.replace(from, input.find_first_not_of("0123456789.e+-", start) - from,
                       odd.at(random() % odd.size()));
}

const config::Project& scratch_project() {
  static const ScratchFolder folder;
  static const config::Project made = [] {
    project::create_folder(folder.path(), project::MasterUrl("http://127.0.0.1/"), "Fuzz", 1);
    return config::load_project(folder.path());
  }();
  return made;
}

}  // namespace allot::fuzz
