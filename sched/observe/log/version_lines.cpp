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

void tell_candidate(const Narrator& narrator, const Candidate& candidate) {
  LogBlock& log = narrator.log;
  const std::string label = version_label(candidate);
  const std::string title = version_title(label, *candidate.app, candidate.number(),
                                          candidate.platform(), candidate.plan_class());
  if (candidate.refusal) {
    log.add("[version] {} is unusable: {}", title, describe(*candidate.refusal));
    return;
  }
  log.add("[version] {}: {:.2f} GFLOP on {}, from {} (r={:f}, n={})", title,
          giga(candidate.speed.ranked), narrator.resource(candidate.usage.resource),
          source_name(candidate.speed.source), candidate.factor, candidate.samples);
  if (!candidate.failing && !candidate.weak_card) return;
  log.add("[version] App version {} is failing on HOST#{}{}; {}", label, narrator.host(),
          candidate.weak_card ? ", on some of its cards" : "",
          candidate.pardoned ? "trying it again" : "its speed counts as 1%");
}

void tell_loser(LogBlock& log, const Candidate& loser, const Candidate& best) {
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

void tell_versions(const Narrator& narrator) {
  const Plan& plan = narrator.plan;
  for (const Candidate& candidate : plan.candidates) tell_candidate(narrator, candidate);
  std::vector<bool> judged(plan.candidates.size());
  for (const Choice& choice : plan.choices) {
    const Candidate& best = plan.candidates[choice.winner];
    judged[choice.winner] = true;
    for (const std::size_t loser : choice.losers) {
      tell_loser(narrator.log, plan.candidates[loser], best);
      judged[loser] = true;
    }
    narrator.log.add("[version] Best version of app {} is {} ({:.2f} GFLOPS)", best.app->name,
                     version_label(best), giga(best.speed.expected));
  }
  for (const Task& task : plan.tasks) judged[task.candidate] = true;
  for (std::size_t i = 0; i < judged.size(); ++i) {
    const Candidate& candidate = plan.candidates[i];
    if (judged[i] || candidate.refusal) continue;
    const Resource resource = candidate.usage.resource;
    narrator.log.add("[version] Not selected, {}: {}", version_label(candidate),
                     narrator.request.demands[resource].open()
                         ? "no task went out with it"
                         : fmt::format("no {} work was asked for", narrator.resource(resource)));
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

void tell_unassessed_versions(const Narrator& narrator) {
  for (const auto& [app, version] : unassessed_versions(narrator.request, narrator.answer)) {
    narrator.log.add("[version] {} was not assessed: {}",
                     version_title(fmt::format("AV#{}", number(version->id)), *app, version->number,
                                   version->platform, version->plan_class),
                     why_not_assessed(*version, narrator.request));
  }
}

}  // namespace allot::observe
