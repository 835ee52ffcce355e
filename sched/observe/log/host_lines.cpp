#include <array>

#include <fmt/ranges.h>

#include "base/text.h"
#include "observe/log/lines.h"
#include "observe/messages/wording.h"

namespace allot::observe {

std::string DecisionLog::resource(Resource which) const {
  const Gpu* gpu = gpu_of(request.host, which);
  return gpu != nullptr && gpu->type == "CUDA" ? gpu->type : resource_name(request.host, which);
}

void log_host(const DecisionLog& decision_log) {
  const Host& host = decision_log.request.host;
  LogBlock& log = decision_log.log;
  log.add("[request] number {}, for {}; {} {}", decision_log.request.sequence,
          fmt::join(decision_log.request.platforms, ", "), host.os_name, host.os_version);
  log.add("[request] {} x {} at {:.2f} GFLOPS; {:.1f} GB of memory, {:.1f} GB of free disk",
          host.cpus, host.cpu_model, host.cpu_speed.value / 1e9, host.memory / gigabyte,
          host.disk.free / gigabyte);
  log.add("[request] CPU features: {}", trim(host.cpu_features));
  for (const Gpu& gpu : host.gpus) {
    log.add("[request] {} x {} {} at {:.0f} GFLOPS; {:.1f} GB, driver {}", gpu.count, gpu.type,
            gpu.model, gpu.peak.value / 1e9, gpu.memory / gigabyte, gpu.driver_version);
  }
}

void log_preferences(const DecisionLog& decision_log) {
  const ComputingPreferences& computing = decision_log.answer.computing;
  const std::optional<Account>& account = decision_log.answer.reply.account;
  decision_log.log.add(
      R"([prefs] venue "{}": RAM {:.0f}%, CPUs {:.0f}%, minimum buffer {:.0f} sec)",
      account ? account->host.venue : "", computing.memory_share * 100,
      computing.cpu_share > 0 ? computing.cpu_share * 100 : 100, computing.buffer_min.count());
}

void log_reports(const DecisionLog& decision_log) {
  LogBlock& log = decision_log.log;
  for (const Receipt& receipt : decision_log.answer.intake.receipts) {
    const Ending& ending = receipt.ending;
    log.add("[handle] [HOST#{}] [RESULT#{} {}] {}, exit status {}, elapsed {:.2f} cpu {:.2f}",
            decision_log.host(), number(ending.result), receipt.report->name,
            ending.outcome == Outcome::success ? "success" : "error", ending.exit_status,
            receipt.elapsed.count(), receipt.cpu_time.count());
  }
  static constexpr std::array why{"there is no such result", "it was never sent",
                                  "it was already reported", "it is already over",
                                  "it belongs to another user"};
  for (const policy::DismissedReport& dismissed : decision_log.answer.intake.dismissed) {
    log.add("[handle] [HOST#{}] acknowledged {:.191} without storing it: {}", decision_log.host(),
            dismissed.report->name, why.at(number(dismissed.why)));
  }
  for (const Abort& abort : decision_log.answer.reply.aborts) {
    log.add("[handle] [HOST#{}] aborting {}{}", decision_log.host(), abort.task,
            abort.if_not_started ? ", if it has not started" : "");
  }
}

void log_workload(const DecisionLog& decision_log) {
  for (const QueuedTask& task : decision_log.request.workload) {
    decision_log.log.add("[edf_workload] {:.0f} sec left on {:.2f} {}, due in {} sec",
                         task.remaining.count(), task.instances.value,
                         decision_log.resource(task.resource),
                         (task.deadline - decision_log.answer.time).count());
  }
}

void log_files(const DecisionLog& decision_log) {
  for (const std::string& file : decision_log.request.files)
    decision_log.log.add("[files] [HOST#{}] has {}", decision_log.host(), file);
  for (const std::string& file : decision_log.answer.reply.released_files)
    decision_log.log.add("[files] [HOST#{}] is told to delete {}", decision_log.host(), file);
}

}  // namespace allot::observe
