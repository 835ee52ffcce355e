#include <array>

#include "base/text.h"
#include "observe/log/lines.h"
#include "observe/messages/wording.h"

namespace allot::observe {

std::string Narrator::resource(Resource which) const {
  const Gpu* gpu = gpu_of(request.host, which);
  return gpu != nullptr && gpu->type == "CUDA" ? gpu->type : resource_name(request.host, which);
}

void tell_host(const Narrator& narrator) {
  const Host& host = narrator.request.host;
  LogBlock& log = narrator.log;
  log.add("[request] number {}, for {}; {} {}", narrator.request.sequence,
          fmt::join(narrator.request.platforms, ", "), host.os_name, host.os_version);
  log.add("[request] {} x {} at {:.2f} GFLOPS; {:.1f} GB of memory, {:.1f} GB of free disk",
          host.cpus, host.cpu_model, host.cpu_speed.value / 1e9, host.memory / gigabyte,
          host.disk.free / gigabyte);
  log.add("[request] CPU features: {}", trim(host.cpu_features));
  for (const Gpu& gpu : host.gpus) {
    log.add("[request] {} x {} {} at {:.0f} GFLOPS; {:.1f} GB, driver {}", gpu.count, gpu.type,
            gpu.model, gpu.peak.value / 1e9, gpu.memory / gigabyte, gpu.driver_version);
  }
}

void tell_preferences(const Narrator& narrator) {
  const ComputingPreferences& computing = narrator.answer.computing;
  const std::optional<Account>& account = narrator.answer.reply.account;
  narrator.log.add(R"([prefs] venue "{}": RAM {:.0f}%, CPUs {:.0f}%, minimum buffer {:.0f} sec)",
                   account ? account->host.venue : "", computing.memory_share * 100,
                   computing.cpu_share > 0 ? computing.cpu_share * 100 : 100,
                   computing.buffer_min.count());
}

void tell_reports(const Narrator& narrator) {
  LogBlock& log = narrator.log;
  for (const Receipt& receipt : narrator.answer.intake.receipts) {
    const Ending& ending = receipt.ending;
    log.add("[handle] [HOST#{}] [RESULT#{} {}] {}, exit status {}, elapsed {:.2f} cpu {:.2f}",
            narrator.host(), number(ending.result), receipt.report->name,
            ending.outcome == Outcome::success ? "success" : "error", ending.exit_status,
            receipt.elapsed.count(), receipt.cpu_time.count());
  }
  static constexpr std::array why{"there is no such result", "it was never sent",
                                  "it was already reported", "it is already over",
                                  "it belongs to another user"};
  for (const policy::DismissedReport& dismissed : narrator.answer.intake.dismissed) {
    log.add("[handle] [HOST#{}] acknowledged {:.191} without storing it: {}", narrator.host(),
            dismissed.report->name, why.at(number(dismissed.why)));
  }
  for (const Abort& abort : narrator.answer.reply.aborts) {
    log.add("[handle] [HOST#{}] aborting {}{}", narrator.host(), abort.task,
            abort.if_not_started ? ", if it has not started" : "");
  }
}

void tell_workload(const Narrator& narrator) {
  for (const QueuedTask& task : narrator.request.workload) {
    narrator.log.add("[edf_workload] {:.0f} sec left on {:.2f} {}, due in {} sec",
                     task.remaining.count(), task.instances.value, narrator.resource(task.resource),
                     (task.deadline - narrator.answer.time).count());
  }
}

void tell_files(const Narrator& narrator) {
  for (const std::string& file : narrator.request.files)
    narrator.log.add("[files] [HOST#{}] has {}", narrator.host(), file);
  for (const std::string& file : narrator.answer.reply.released_files)
    narrator.log.add("[files] [HOST#{}] is told to delete {}", narrator.host(), file);
}

}  // namespace allot::observe
