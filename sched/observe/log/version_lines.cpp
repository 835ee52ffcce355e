#include <algorithm>

#include "observe/log/lines.h"
#include "observe/messages/wording.h"
#include "observe/names.h"

namespace allot::observe {
namespace {

double giga(Flops speed) { return speed.value / 1e9; }

std::string version_title(std::string_view label, const App& app, int number,
                          std::string_view platform, std::string_view plan_class) {
  return fmt::format("{} ({} {} {}{}{})", label, app.name, number, platform,
                     plan_class.empty() ? "" : " ", plan_class);
}

void log_candidate(const DecisionLog& decision_log, const Candidate& candidate) {
  LogBlock& log = decision_log.log;
  const std::string label = version_label(candidate);
  const std::string title = version_title(label, *candidate.app, candidate.number(),
                                          candidate.platform(), candidate.class_for_client());
  if (candidate.refusal) {
    log.add("[version] {} is unusable: {}", title, describe(*candidate.refusal));
    return;
  }
  log.add("[version] {}: {:.2f} GFLOP on {}, from {} (r={:f}, n={})", title,
          giga(candidate.speed.ranked), decision_log.resource(candidate.usage.resource),
          source_name(candidate.speed.source), candidate.factor, candidate.samples);
  if (!candidate.failing && !candidate.weak_card) return;
  log.add("[version] App version {} is failing on HOST#{}{}; {}", label, decision_log.host(),
          candidate.weak_card ? ", on some of its cards" : "",
          candidate.pardoned ? "trying it again" : "its speed counts as 1%");
}

void log_loser(LogBlock& log, const Candidate& loser, const Candidate& best) {
  const std::string label = version_label(loser);
  log.add("[version] Comparing {} ({:.2f} GFLOP) against {} ({:.2f} GFLOP)", label,
          giga(loser.merit()), version_label(best), giga(best.merit()));
  if (loser.score() > best.score()) {
    log.add("[version] Not selected, {} is for a less preferred platform", label);
    return;
  }
  log.add("[version] Not selected, {} r*{:.2f} GFLOP <= Best AV {:.2f} GFLOP (r={:f}, n={})", label,
          giga(loser.merit()), giga(best.score()), loser.factor, loser.samples);
}

}  // namespace

void log_versions(const DecisionLog& decision_log) {
  const Plan& plan = decision_log.plan;
  for (const Candidate& candidate : plan.candidates) log_candidate(decision_log, candidate);
  std::vector<bool> judged(plan.candidates.size());
  for (const Choice& choice : plan.choices) {
    const Candidate& best = plan.candidates[choice.winner];
    judged[choice.winner] = true;
    for (const std::size_t loser : choice.losers) {
      log_loser(decision_log.log, plan.candidates[loser], best);
      judged[loser] = true;
    }
    decision_log.log.add("[version] Best version of app {} is {} ({:.2f} GFLOPS)", best.app->name,
                         version_label(best), giga(best.speed.expected));
  }
  for (const Task& task : plan.tasks) judged[task.candidate] = true;
  for (std::size_t i = 0; i < judged.size(); ++i) {
    const Candidate& candidate = plan.candidates[i];
    if (judged[i] || candidate.refusal) continue;
    const Resource resource = candidate.usage.resource;
    decision_log.log.add(
        "[version] Not selected, {}: {}", version_label(candidate),
        decision_log.request.demands[resource].open()
            ? "no task went out with it"
            : fmt::format("no {} work was asked for", decision_log.resource(resource)));
  }
}

std::vector<std::pair<const App*, const AppVersion*>> unassessed_versions(const Request& request,
                                                                          const Answer& answer) {
  std::vector<std::pair<const App*, const AppVersion*>> found;
  const Plan& plan = answer.reply.plan;
  if (!answer.catalog || !request.wants_work() || request.anonymous() || plan.barred) return found;
  for (const auto& [id, app] : answer.catalog->apps) {
    for (const AppVersion& version : app.versions) {
      if (!version.deprecated &&
          std::ranges::count(plan.candidates, &version, &Candidate::version) == 0)
        found.emplace_back(&app, &version);
    }
  }
  return found;
}

void log_unassessed_versions(const DecisionLog& decision_log) {
  for (const auto& [app, version] :
       unassessed_versions(decision_log.request, decision_log.answer)) {
    decision_log.log.add("[version] {} was not assessed: {}",
                         version_title(fmt::format("AV#{}", number(version->id)), *app,
                                       version->number, version->platform, version->plan_class),
                         why_not_assessed(*version, decision_log.request));
  }
}

}  // namespace allot::observe
