#include "service/narration.h"

#include <algorithm>
#include <array>

#include "service/wording.h"

namespace allot::service {
namespace {

constexpr int warning_level = 2;
constexpr int request_level = 3;

double giga(Flops speed) { return speed.value / 1e9; }

std::string label(const Candidate& candidate) {
  if (candidate.version != nullptr) return fmt::format("AV#{}", number(candidate.id));
  return fmt::format("anonymous version {}", candidate.number());
}

std::string_view source_name(SpeedSource source) {
  static constexpr std::array names{"the benchmark",
                                    "app_info.xml",
                                    "the version's statistics",
                                    "hosts like this one",
                                    "the host's previous version",
                                    "the host's APR",
                                    "the host's reports"};
  return names.at(number(source));
}

class Narrator {
 public:
  Narrator(const Call& call, const Account& account, LogBlock& log)
      : request_(call.request),
        answer_(call.answer),
        plan_(call.answer.reply.plan),
        options_(call.project->options.log),
        user_(number(account.user.id)),
        host_(number(account.host.id)),
        venue_(account.host.venue),
        log_(log) {}

  void run(std::string_view address) const {
    const bool summary = options_.level >= request_level;
    if (summary) tell_request(address);
    if (options_.prefs) tell_preferences();
    if (options_.handle_results) tell_reports();
    if (options_.send) tell_demands();
    if (options_.version_select) tell_versions();
    if (options_.resend) tell_resends();
    if (options_.send || options_.send_job) tell_tasks();
    if (options_.send) tell_fills();
    if (options_.quota) tell_quotas();
    if (options_.user_messages) {
      for (const Message& message : answer_.reply.messages) {
        log_.add("[user_messages] [HOST#{}] {}", host_, message.text);
      }
    }
    if (summary) {
      log_.add("Sending reply to [HOST#{}]: {} results, delay req {:.2f}", host_,
               plan_.tasks.size(), answer_.reply.delay.count());
    }
  }

 private:
  void tell_request(std::string_view address) const {
    log_.add("Request: [USER#{}] [HOST#{}] [IP {}] client {}, {} reports", user_, host_, address,
             three_part_version(request_.client_version), request_.reports.size());
    static constexpr std::array matches{"", "continues a host that was merged into it",
                                        "was recognised by its cross-project id",
                                        "was recognised by its description", "is new"};
    if (answer_.match == Match::id) return;
    log_.add("[HOST#{}] {}{}", host_, matches.at(number(answer_.match)),
             answer_.detached ? "; it lists no tasks, so any that it had are ended" : "");
  }

  void tell_preferences() const {
    const ComputingPreferences& computing = answer_.computing;
    log_.add(R"([prefs] venue "{}": RAM {:.0f}%, CPUs {:.0f}%, minimum buffer {:.0f} sec)", venue_,
             computing.memory_share * 100,
             computing.cpu_share > 0 ? computing.cpu_share * 100 : 100,
             computing.buffer_min.count());
  }

  void tell_reports() const {
    for (const Receipt& receipt : answer_.intake.receipts) {
      const Ending& ending = receipt.ending;
      log_.add("[handle] [HOST#{}] [RESULT#{} {}] {}, exit status {}, elapsed {:.2f} cpu {:.2f}",
               host_, number(ending.result), receipt.report->name,
               ending.outcome == Outcome::success ? "success" : "error", ending.exit_status,
               receipt.elapsed.count(), receipt.cpu_time.count());
    }
    static constexpr std::array why{"there is no such result", "it was never sent",
                                    "it was already reported", "it is already over",
                                    "it belongs to another user"};
    for (const policy::DismissedReport& dismissed : answer_.intake.dismissed) {
      log_.add("[handle] [HOST#{}] acknowledged {:.191} without storing it: {}", host_,
               dismissed.report->name, why.at(number(dismissed.why)));
    }
  }

  // The resource is "CUDA" in the logs of the clients that call it so.
  [[nodiscard]] std::string name_of(Resource resource) const {
    const Gpu* gpu = gpu_of(request_.host, resource);
    return gpu != nullptr && gpu->type == "CUDA" ? gpu->type
                                                 : resource_name(request_.host, resource);
  }

  void tell_demands() const {
    for (Resource resource = 0; resource < request_.demands.size(); ++resource) {
      const Demand& demand = request_.demands[resource];
      log_.add("[send] {}: req {:.2f} sec, {:.2f} instances; est delay {:.2f}", name_of(resource),
               demand.seconds.value, demand.instances.value, demand.busy.count());
    }
    const Uptime& uptime = request_.host.uptime;
    log_.add("[send] active_frac {:f} on_frac {:f} DCF {:f}{}", uptime.active, uptime.on,
             request_.dcf, plan_.dont_use_dcf ? " (not applied: dont_use_dcf)" : "");
    if (!request_.host.gpus.empty()) log_.add("[send] gpu_active_frac {:f}", uptime.gpu_active);
  }

  void tell_versions() const {
    for (const Candidate& candidate : plan_.candidates) tell_candidate(candidate);
    for (const Choice& choice : plan_.choices) {
      const Candidate& best = plan_.candidates[choice.winner];
      for (const std::size_t loser : choice.losers) tell_loser(plan_.candidates[loser], best);
      log_.add("[version] Best version of app {} is {} ({:.2f} GFLOPS)", best.app->name,
               label(best), giga(best.speed.expected));
    }
  }

  void tell_candidate(const Candidate& candidate) const {
    const std::string title = fmt::format(
        "{} ({} {} {}{}{})", label(candidate), candidate.app->name, candidate.number(),
        candidate.platform(), candidate.plan_class().empty() ? "" : " ", candidate.plan_class());
    if (candidate.refusal) {
      log_.add("[version] {} is unusable: {}", title, describe(*candidate.refusal));
      return;
    }
    log_.add("[version] {}: {:.2f} GFLOP on {}, from {} (r={:f}, n={})", title,
             giga(candidate.speed.ranked), name_of(candidate.usage.resource),
             source_name(candidate.speed.source), candidate.factor, candidate.samples);
    if (!candidate.failing && !candidate.weak_card) return;
    log_.add("[version] App version {} is failing on HOST#{}{}; {}", label(candidate), host_,
             candidate.weak_card ? ", on some of its cards" : "",
             candidate.pardoned ? "trying it again" : "its speed counts as 1%");
  }

  void tell_loser(const Candidate& loser, const Candidate& best) const {
    log_.add("[version] Comparing {} ({:.2f} GFLOP) against {} ({:.2f} GFLOP)", label(loser),
             giga(loser.merit()), label(best), giga(best.merit()));
    if (loser.score() > best.score()) {
      log_.add("[version] Not selected, {} is for a less preferred platform", label(loser));
      return;
    }
    log_.add("[version] Not selected, {} r*{:.2f} GFLOP <= Best AV {:.2f} GFLOP (r={:f}, n={})",
             label(loser), giga(loser.merit()), giga(best.score()), loser.factor, loser.samples);
  }

  void tell_resends() const {
    for (const Task& task : plan_.tasks) {
      if (!task.resent) continue;
      log_.add("[resend] [HOST#{}] resending lost [RESULT#{}]", host_, number(task.job.result));
    }
    for (const Expiry& expiry : plan_.expiries) {
      log_.add("[resend] [HOST#{}] giving up lost [RESULT#{} {}]: {}", host_,
               number(expiry.job.result), expiry.name, describe(expiry.refusal));
    }
  }

  void tell_tasks() const {
    for (std::size_t i = 0; i < plan_.tasks.size(); ++i) {
      const Task& task = plan_.tasks[i];
      if (task.trial) {
        log_.add("[send] trying {}, to measure it", label(plan_.candidates[task.candidate]));
      }
      log_.add("[send] est. duration for WU {}: unscaled {:.2f} scaled {:.2f}",
               number(task.job.workunit), task.unscaled.count(), task.duration.count());
      log_.add("[HOST#{}] Sending [RESULT#{} {}] (est. dur. {:.2f} seconds)", host_,
               number(task.job.result), answer_.reply.texts[i].result_name, task.duration.count());
    }
  }

  void tell_fills() const {
    if (plan_.barred) log_.add("[send] no new work: {}", describe(*plan_.barred));
    for (const Fill& fill : plan_.fills) {
      const std::string name = name_of(fill.resource);
      for (const Skip& skip : fill.skips) {
        log_.add("[send] {}: passed over {} ({}x): {}", name, skip.app->name, skip.count,
                 describe(skip.refusal));
      }
      if (!fill.stopped_by) {
        log_.add("[send] {}: request met, {:.2f} sec over", name,
                 std::max(0.0, -fill.left.seconds.value));
        continue;
      }
      log_.add("[send] {}: stopped {:.2f} sec and {:.2f} instances short: {}", name,
               std::max(0.0, fill.left.seconds.value), std::max(0.0, fill.left.instances.value),
               describe(*fill.stopped_by));
    }
  }

  void tell_quotas() const {
    for (const auto& [version, standing] : plan_.standings) {
      log_.add("[quota] [HOST#{}] AV#{}: {} sent today, quota {} for each processor", host_,
               number(version), standing.sent_today, standing.daily_quota);
    }
  }

  const Request& request_;
  const Answer& answer_;
  const Plan& plan_;
  const config::LogOptions& options_;
  std::int64_t user_;
  std::int64_t host_;
  const std::string& venue_;
  LogBlock& log_;
};

}  // namespace

void narrate(const Call& call, LogBlock& log) {
  const Answer& answer = call.answer;
  const auto claimed = number(call.request.host_id);
  for (const std::string& warning : answer.warnings)
    log.add("[WARNING] [HOST#{}] {}", claimed, warning);
  if (answer.reply.account) {
    Narrator(call, *answer.reply.account, log).run(call.peer_address);
  } else if (answer.status == Status::failed) {
    log.add("[CRITICAL] [HOST#{}] [IP {}] request {} failed and nothing was acknowledged: {}",
            claimed, call.peer_address, call.request.sequence, answer.error);
  } else if (call.project->options.log.level >= warning_level) {
    log.add("[HOST#{}] [IP {}] turned away: {}", claimed, call.peer_address,
            answer.status == Status::banned ? "the host is banned" : "unknown account key");
  }
}

}  // namespace allot::service
