#include "benchmark/finishing.h"

#include <chrono>
#include <stdexcept>
#include <thread>
#include <utility>

#include "base/digest.h"
#include "fleet/upload.h"
#include "project/files/storage.h"

namespace allot::benchmark {
namespace {

constexpr int tasks_of_a_call = 10;

// Returns how many it has done. Their outputs are put where the upload handler would put them.
std::size_t do_some_jobs(Testbed& testbed, Server& server, fleet::Computer& computer) {
  const std::string output(1000, 'x');
  computer.instances = tasks_of_a_call;
  computer.seconds = 1;
  const fleet::Reply reply(server.answer(computer.request()));
  computer.accept(reply);
  computer.finish_all(0, task_seconds);
  for (fleet::FinishedTask& task : computer.finished) {
    const std::string name = fleet::certificates_for(reply, task.name).at(0).name;
    const fs::path path = project::upload_path(testbed.project(), name);
    write_file(path, output);
    project::make_read_only(path);
    task.files.push_back({name, output.size(), md5_hex(output)});
  }
  const std::size_t count = computer.finished.size();
  computer.instances = computer.seconds = 0;
  computer.accept(fleet::Reply(server.answer(computer.request())));
  return count;
}

}  // namespace

Figures measure_life_cycle(Setup setup, const Contender& contender) {
  using Clock = std::chrono::steady_clock;
  setup.config += "<allot_life_cycle/>";
  setup.in_batches = setup.with_outputs = true;
  Testbed testbed(setup);
  const fs::path stop = testbed.folder() / "stop_daemons";
  write_file(stop, "");
  Server server(contender, testbed.folder());
  std::vector<fleet::Computer>& computers = testbed.computers();
  for (std::size_t done = 0, turn = 0; std::cmp_less(done, setup.jobs); ++turn) {
    const std::size_t more = do_some_jobs(testbed, server, computers[turn % computers.size()]);
    if (more == 0) throw std::runtime_error("a computer got no task; give more --hosts");
    done += more;
  }

  db::Connection connection(testbed.project().options.database);
  const auto wait_while = [&](const db::Sql& condition) {
    while (connection.value<bool>(db::Sql("SELECT 1 FROM {} LIMIT 1", condition)))
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
    return Clock::now();
  };
  const Testbed::Effort before = testbed.effort();
  const double cpu_before = server.cpu_seconds();
  fs::remove(stop);
  const auto start = wait_while(
      db::Sql("(SELECT MAX(transition_time) t FROM workunit) last WHERE t <= UNIX_TIMESTAMP()"));
  const auto kept = wait_while(db::Sql("batch WHERE state = 1"));
  const auto tidied = wait_while(db::Sql("workunit WHERE file_delete_state IN (0, 1)"));
  const Testbed::Effort after = testbed.effort();
  const double jobs = setup.jobs;
  return {{"answers_kept", connection.value<double>(
                               db::Sql("SELECT COUNT(*) FROM allot_job WHERE answer_files = 1"))},
          {"kept_per_second", jobs / Seconds(kept - start).count()},
          {"tidied_per_second", jobs / Seconds(tidied - start).count()},
          {"scheduler_cpu_ms_per_job", 1e3 * (server.cpu_seconds() - cpu_before) / jobs},
          {"database_cpu_ms_per_job", 1e3 * (after.cpu_seconds - before.cpu_seconds) / jobs},
          {"statements_per_job", (after.statements - before.statements) / jobs}};
}

}  // namespace allot::benchmark
