#include <algorithm>
#include <array>

#include "observe/log/lines.h"
#include "observe/messages/wording.h"
#include "observe/names.h"

namespace allot::observe {
namespace {

void tell_task(const Narrator& narrator, std::size_t index) {
  const Task& task = narrator.plan.tasks[index];
  LogBlock& log = narrator.log;
  if (task.trial) {
    log.add("[send] trying {}, to measure it",
            version_label(narrator.plan.candidates[task.candidate]));
  }
  log.add("[send] est. duration for WU {}: unscaled {:.2f} scaled {:.2f}",
          number(task.job.workunit), task.unscaled.count(), task.duration.count());
  log.add("[HOST#{}] Sending [RESULT#{} {}] (est. dur. {:.2f} seconds)", narrator.host(),
          number(task.job.result), narrator.answer.reply.texts[index].result_name,
          task.duration.count());
}

void tell_skips_for(const Narrator& narrator, Reason reason, std::string_view tag) {
  for (const Fill& fill : narrator.plan.fills) {
    for (const Skip& skip : fill.skips) {
      if (skip.refusal.reason == reason)
        narrator.log.add("[{}] {} {}", tag, skip.app->name, describe(skip.refusal));
    }
  }
}

}  // namespace

void tell_demands(const Narrator& narrator) {
  const Request& request = narrator.request;
  LogBlock& log = narrator.log;
  for (Resource resource = 0; resource < request.demands.size(); ++resource) {
    const Demand& demand = request.demands[resource];
    log.add("[send] {}: req {:.2f} sec, {:.2f} instances; est delay {:.2f}",
            narrator.resource(resource), demand.seconds.value, demand.instances.value,
            demand.busy.count());
  }
  const Uptime& uptime = request.host.uptime;
  log.add("[send] active_frac {:f} on_frac {:f} DCF {:f}{}", uptime.active, uptime.on, request.dcf,
          narrator.plan.dont_use_dcf ? " (not applied: dont_use_dcf)" : "");
  if (!request.host.gpus.empty()) log.add("[send] gpu_active_frac {:f}", uptime.gpu_active);
}

// Beyond `most`, the last task alone is told.
void tell_tasks(const Narrator& narrator, bool with_balance, std::size_t most) {
  const Plan& plan = narrator.plan;
  std::vector<Demand> wanted = narrator.request.demands;
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    const Task& task = plan.tasks[i];
    const Candidate& candidate = plan.candidates[task.candidate];
    const Instances used =
        candidate.app->non_cpu_intensive ? Instances{} : candidate.usage.instances();
    Demand& left = wanted[candidate.usage.resource];
    left.seconds -= used * task.duration;
    left.instances -= used;
    if (i >= most && i + 1 < plan.tasks.size()) {
      if (i == most) narrator.log.add("[send] ... {} more", plan.tasks.size() - most - 1);
      continue;
    }
    tell_task(narrator, i);
    if (!with_balance) continue;
    narrator.log.add(
        "[send] {}: {} takes {:.2f} x {:.2f} sec; {:.2f} sec and {:.2f} instances to go",
        narrator.resource(candidate.usage.resource), version_label(candidate), used.value,
        task.duration.count(), std::max(0.0, left.seconds.value),
        std::max(0.0, left.instances.value));
  }
}

void tell_skips(const Narrator& narrator) {
  for (const std::vector<Fill>* fills : {&narrator.plan.unasked, &narrator.plan.fills}) {
    for (const Fill& fill : *fills) {
      for (const Skip& skip : fill.skips) {
        narrator.log.add("[send] {}: passed over {} ({}x): {}", narrator.resource(fill.resource),
                         skip.app->name, skip.count, describe(skip.refusal));
      }
    }
  }
}

void tell_fill_ends(const Narrator& narrator) {
  const Plan& plan = narrator.plan;
  LogBlock& log = narrator.log;
  if (plan.barred) log.add("[send] no new work: {}", describe(*plan.barred));
  for (const Fill& fill : plan.fills) {
    const std::string name = narrator.resource(fill.resource);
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

void tell_resends(const Narrator& narrator) {
  for (const Task& task : narrator.plan.tasks) {
    if (!task.resent) continue;
    narrator.log.add("[resend] [HOST#{}] resending lost [RESULT#{}]", narrator.host(),
                     number(task.job.result));
  }
  for (const Expiry& expiry : narrator.plan.expiries) {
    narrator.log.add("[resend] [HOST#{}] giving up lost [RESULT#{} {}]: {}", narrator.host(),
                     number(expiry.job.result), expiry.name, describe(expiry.refusal));
  }
}

void tell_assignments(const Narrator& narrator) {
  for (const Task& task : narrator.plan.tasks) {
    if (!task.assigned) continue;
    narrator.log.add("[assign] [HOST#{}] sending [WU#{}] as [RESULT#{}]", narrator.host(),
                     number(task.job.workunit), number(task.job.result));
  }
  for (const UnsentAssignment& unsent : narrator.plan.unsent_assignments) {
    narrator.log.add("[assign] [HOST#{}] not sending [WU#{}]: {}", narrator.host(),
                     number(unsent.job.workunit), describe(unsent.refusal));
  }
}

void tell_moves(const Narrator& narrator) {
  static constexpr std::array phrases{"suspending", "resuming", "aborting, to be queued again,",
                                      "cancelling the job, at its wall-clock limit, of"};
  if (!narrator.plan.dedicated) return;
  const NodePlan& plan = *narrator.plan.dedicated;
  for (const Move& move : plan.moves) {
    const Claim& claim = *std::ranges::find(plan.node.claims, move.result, &Claim::result);
    narrator.log.add("[reserve] [HOST#{}] {} [RESULT#{} {}] of class {} and priority {}",
                     narrator.host(), phrases.at(number(move.sort)), number(claim.result),
                     claim.name, claim.credentials.job_class, claim.priority);
  }
}

void tell_keywords(const Narrator& narrator) {
  if (const Keywords& keywords = narrator.request.keywords; !keywords.empty()) {
    narrator.log.add("[keyword] the request favours ({}) and rules out ({})",
                     fmt::join(keywords.yes, " "), fmt::join(keywords.no, " "));
  }
  for (const Task& task : narrator.plan.tasks) {
    if (task.job.keywords.empty()) continue;
    narrator.log.add("[keyword] [RESULT#{}] has ({})", number(task.job.result),
                     fmt::join(task.job.keywords, " "));
  }
  tell_skips_for(narrator, Reason::keyword, "keyword");
}

void tell_locality(const Narrator& narrator) {
  for (const Task& task : narrator.plan.tasks) {
    if (task.job.files.empty()) continue;
    narrator.log.add("[locality] [HOST#{}] [RESULT#{}] {}", narrator.host(),
                     number(task.job.result),
                     task.local ? "was chosen for a file that the host has, or is getting"
                                : "was not chosen for its files");
  }
}

void tell_deadlines(const Narrator& narrator) {
  for (const Task& task : narrator.plan.tasks) {
    narrator.log.add(
        "[edf_detail] [RESULT#{}] is due in {} sec; it needs {:.0f} alone, or {:.0f} in a queue",
        number(task.job.result), (task.deadline - narrator.answer.time).count(), task.alone.count(),
        task.cautious.count());
  }
  tell_skips_for(narrator, Reason::deadline, "edf_detail");
}

void tell_quotas(const Narrator& narrator) {
  for (const auto& [version, standing] : narrator.plan.standings) {
    narrator.log.add("[quota] [HOST#{}] AV#{}: {} sent today, quota {} for each processor",
                     narrator.host(), number(version), standing.sent_today, standing.daily_quota);
  }
}

}  // namespace allot::observe
