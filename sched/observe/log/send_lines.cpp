#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "observe/log/lines.h"
#include "observe/messages/wording.h"
#include "observe/names.h"

namespace allot::observe {
namespace {

void log_task(const DecisionLog& decision_log, std::size_t index) {
  const Task& task = decision_log.plan.tasks[index];
  LogBlock& log = decision_log.log;
  if (task.trial) {
    log.add("[send] trying {}, to measure it",
            version_label(decision_log.plan.candidates[task.candidate]));
  }
  log.add("[send] est. duration for WU {}: unscaled {:.2f} scaled {:.2f}",
          number(task.job.workunit), task.unscaled.count(), task.duration.count());
  log.add("[HOST#{}] Sending [RESULT#{} {}] (est. dur. {:.2f} seconds)", decision_log.host(),
          number(task.job.result), decision_log.answer.reply.texts[index].result_name,
          task.duration.count());
}

void log_skips_for(const DecisionLog& decision_log, Reason reason, std::string_view tag) {
  for (const Fill& fill : decision_log.plan.fills) {
    for (const Skip& skip : fill.skips) {
      if (skip.refusal.reason == reason)
        decision_log.log.add("[{}] {} {}", tag, skip.app->name, describe(skip.refusal));
    }
  }
}

}  // namespace

void log_demands(const DecisionLog& decision_log) {
  const Request& request = decision_log.request;
  LogBlock& log = decision_log.log;
  for (Resource resource = 0; resource < request.demands.size(); ++resource) {
    const Demand& demand = request.demands[resource];
    log.add("[send] {}: req {:.2f} sec, {:.2f} instances; est delay {:.2f}",
            decision_log.resource(resource), demand.seconds.value, demand.instances.value,
            demand.busy.count());
  }
  const Uptime& uptime = request.host.uptime;
  log.add("[send] active_frac {:f} on_frac {:f} DCF {:f}{}", uptime.active, uptime.on, request.dcf,
          decision_log.plan.dont_use_dcf ? " (not applied: dont_use_dcf)" : "");
  if (!request.host.gpus.empty()) log.add("[send] gpu_active_frac {:f}", uptime.gpu_active);
}

// Beyond `most`, the last task alone is told.
void log_tasks(const DecisionLog& decision_log, bool with_balance, std::size_t most) {
  const Plan& plan = decision_log.plan;
  std::vector<Demand> wanted = decision_log.request.demands;
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    const Task& task = plan.tasks[i];
    const Candidate& candidate = plan.candidates[task.candidate];
    const Instances used =
        candidate.app->non_cpu_intensive ? Instances{} : candidate.usage.instances();
    Demand& left = wanted[candidate.usage.resource];
    left.seconds -= used * task.duration;
    left.instances -= used;
    if (i >= most && i + 1 < plan.tasks.size()) {
      if (i == most) decision_log.log.add("[send] ... {} more", plan.tasks.size() - most - 1);
      continue;
    }
    log_task(decision_log, i);
    if (!with_balance) continue;
    decision_log.log.add(
        "[send] {}: {} takes {:.2f} x {:.2f} sec; {:.2f} sec and {:.2f} instances to go",
        decision_log.resource(candidate.usage.resource), version_label(candidate), used.value,
        task.duration.count(), std::max(0.0, left.seconds.value),
        std::max(0.0, left.instances.value));
  }
}

void log_skips(const DecisionLog& decision_log) {
  for (const std::vector<Fill>* fills : {&decision_log.plan.unasked, &decision_log.plan.fills}) {
    for (const Fill& fill : *fills) {
      for (const Skip& skip : fill.skips) {
        decision_log.log.add("[send] {}: passed over {} ({}x): {}",
                             decision_log.resource(fill.resource), skip.app->name, skip.count,
                             describe(skip.refusal));
      }
    }
  }
}

void log_fill_ends(const DecisionLog& decision_log) {
  const Plan& plan = decision_log.plan;
  LogBlock& log = decision_log.log;
  if (plan.barred) log.add("[send] no new work: {}", describe(*plan.barred));
  for (const Fill& fill : plan.fills) {
    const std::string name = decision_log.resource(fill.resource);
    if (!fill.stopped_by) {
      log.add("[send] {}: request met, {:.2f} sec over", name,
              std::max(0.0, -fill.left.seconds.value));
      continue;
    }
    log.add("[send] {}: stopped {:.2f} sec and {:.2f} instances short: {}", name,
            std::max(0.0, fill.left.seconds.value), std::max(0.0, fill.left.instances.value),
            describe(*fill.stopped_by));
  }
}

void log_resends(const DecisionLog& decision_log) {
  for (const Task& task : decision_log.plan.tasks) {
    if (!task.resent) continue;
    decision_log.log.add("[resend] [HOST#{}] resending lost [RESULT#{}]", decision_log.host(),
                         number(task.job.result));
  }
  for (const Expiry& expiry : decision_log.plan.expiries) {
    decision_log.log.add("[resend] [HOST#{}] giving up lost [RESULT#{} {}]: {}",
                         decision_log.host(), number(expiry.job.result), expiry.name,
                         describe(expiry.refusal));
  }
}

void log_assignments(const DecisionLog& decision_log) {
  for (const Task& task : decision_log.plan.tasks) {
    if (!task.assigned) continue;
    decision_log.log.add("[assign] [HOST#{}] sending [WU#{}] as [RESULT#{}]", decision_log.host(),
                         number(task.job.workunit), number(task.job.result));
  }
  for (const UnsentAssignment& unsent : decision_log.plan.unsent_assignments) {
    decision_log.log.add("[assign] [HOST#{}] not sending [WU#{}]: {}", decision_log.host(),
                         number(unsent.job.workunit), describe(unsent.refusal));
  }
}

void log_moves(const DecisionLog& decision_log) {
  static constexpr std::array phrases{"suspending", "resuming", "aborting, to be queued again,",
                                      "cancelling the job, at its wall-clock limit, of"};
  if (!decision_log.plan.dedicated) return;
  const NodePlan& plan = *decision_log.plan.dedicated;
  for (const Move& move : plan.moves) {
    const Claim& claim = *std::ranges::find(plan.node.claims, move.result, &Claim::result);
    decision_log.log.add("[reserve] [HOST#{}] {} [RESULT#{} {}] of class {} and priority {}",
                         decision_log.host(), phrases.at(number(move.sort)), number(claim.result),
                         claim.name, claim.credentials.job_class, claim.priority);
  }
}

void log_keywords(const DecisionLog& decision_log) {
  if (const Keywords& keywords = decision_log.request.keywords; !keywords.empty()) {
    decision_log.log.add("[keyword] the request favours ({}) and rules out ({})",
                         fmt::join(keywords.yes, " "), fmt::join(keywords.no, " "));
  }
  for (const Task& task : decision_log.plan.tasks) {
    if (task.job.keywords.empty()) continue;
    decision_log.log.add("[keyword] [RESULT#{}] has ({})", number(task.job.result),
                         fmt::join(task.job.keywords, " "));
  }
  log_skips_for(decision_log, Reason::keyword, "keyword");
}

void log_locality(const DecisionLog& decision_log) {
  for (const Task& task : decision_log.plan.tasks) {
    if (task.job.files.empty()) continue;
    decision_log.log.add("[locality] [HOST#{}] [RESULT#{}] {}", decision_log.host(),
                         number(task.job.result),
                         task.local ? "was chosen for a file that the host has, or is getting"
                                    : "was not chosen for its files");
  }
}

void log_deadlines(const DecisionLog& decision_log) {
  for (const Task& task : decision_log.plan.tasks) {
    decision_log.log.add(
        "[edf_detail] [RESULT#{}] is due in {} sec; it needs {:.0f} alone, or {:.0f} in a queue",
        number(task.job.result), (task.deadline - decision_log.answer.time).count(),
        task.alone.count(), task.cautious.count());
  }
  log_skips_for(decision_log, Reason::deadline, "edf_detail");
}

void log_quotas(const DecisionLog& decision_log) {
  for (const auto& [version, host_version] : decision_log.plan.host_versions) {
    decision_log.log.add("[quota] [HOST#{}] AV#{}: {} sent today, quota {} for each processor",
                         decision_log.host(), number(version), host_version.sent_today,
                         host_version.daily_quota);
  }
}

}  // namespace allot::observe
