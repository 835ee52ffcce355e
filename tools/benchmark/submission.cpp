#include "benchmark/submission.h"

#include <chrono>

#include <fmt/format.h>

#include "base/text.h"
#include "config/project.h"
#include "db/admin.h"
#include "stack/network.h"
#include "stack/process.h"

namespace allot::benchmark {

SubmissionCost submit_to_new_project(int jobs) {
  using Clock = std::chrono::steady_clock;
  const stack::ScratchFolder folder;
  const fs::path output = folder.path() / "allot.out";
  const auto start = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {stack::sibling_program("allot"), "-C", folder.path()});
    return stack::Process({.arguments = words, .output = output});
  };
  SubmissionCost cost;
  auto began = Clock::now();
  start({"init", "--url", fmt::format("http://127.0.0.1:{}/", stack::free_port())})
      .require_success();
  stack::Process servers = start({"up", "--foreground"});
  servers.await([&] { return contains(read_file(output), "Serving"); });
  cost.start_seconds = Seconds(Clock::now() - began).count();

  start({"app", "add", "app", "/bin/echo"}).require_success();
  began = Clock::now();
  stack::Process submit =
      start({"submit", "app", "--count", std::to_string(jobs), "--command-line", "{n}"});
  submit.require_success();
  cost.seconds = Seconds(Clock::now() - began).count();
  cost.peak_memory = submit.peak_memory();

  db::Connection connection(config::load_project(folder.path()).options.database);
  cost.jobs_stored = static_cast<double>(db::progress_by_app(connection).at(0).unsent);
  return cost;
}

}  // namespace allot::benchmark
