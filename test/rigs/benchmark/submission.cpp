#include "benchmark/submission.h"

#include <chrono>

#include <fmt/format.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "config/project.h"
#include "db/stock/admin.h"
#include "stack/network.h"

namespace allot::benchmark {

SubmissionCost submit_to_new_project(int jobs) {
  using Clock = std::chrono::steady_clock;
  const ScratchFolder folder;
  const fs::path output = folder.path() / "allot.out";
  const auto start = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {sibling_program("allot"), "-C", folder.path()});
    return Process({.arguments = words, .output = output});
  };
  SubmissionCost cost;
  auto began = Clock::now();
  start({"init", "--url", fmt::format("http://127.0.0.1:{}/", stack::free_port())})
      .require_success();
  Process servers = start({"up", "--foreground"});
  servers.await([&] { return contains(read_file(output), "Serving"); });
  cost.start_seconds = Seconds(Clock::now() - began).count();

  start({"app", "add", "app", "/bin/echo"}).require_success();
  began = Clock::now();
  Process submit =
      start({"submit", "app", "--count", std::to_string(jobs), "--command-line", "{n}"});
  submit.require_success();
  cost.seconds = Seconds(Clock::now() - began).count();
  cost.peak_memory = submit.peak_memory();

  db::Connection connection(config::load_project(folder.path()).options.database);
  cost.jobs_stored = static_cast<double>(db::progress_by_app(connection).at(0).unsent);
  return cost;
}

}  // namespace allot::benchmark
