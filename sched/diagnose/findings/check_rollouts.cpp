// Whether a roll-out waits for the admin.
#include <algorithm>
#include <set>

#include "base/format.h"
#include "diagnose/findings/checks.h"
#include "observe/names.h"
#include "policy/rollouts/shares.h"

namespace allot::diagnose {
namespace {

// `name` is like "factor 1.01", as the commands take it.
void check_rollout(const Rollout& rollout, const std::string& name, Findings& findings) {
  const auto add = [&](Kind kind, const std::string& what, const std::string& cure) {
    findings.push_back({kind, "jobs", 0, fmt::format("the roll-out of {} {}", name, what),
                        Severity::warning, cure});
  };
  const std::string by_hand = fmt::format(
      "Look at `allot version list`. Then `allot version rollout {0} --share 100` releases it, or "
      "`allot version deprecate {0}` withdraws it.",
      name);
  if (rollout.is_halted()) {
    add(Kind::rollout_halted, "is halted: " + rollout.note,
        fmt::format(
            "No more of its tasks are sent. `allot version deprecate {0} --recall` withdraws it "
            "and takes back the rest. `allot version rollout {0} --auto` tries it again.",
            name));
  } else if (rollout.status == Rollout::Status::doubtful) {
    add(Kind::rollout_stuck,
        fmt::format("stays at {:g}%, since it looks worse, though that may be chance: {}",
                    rollout.share, rollout.note),
        by_hand);
  } else if (rollout.status == Rollout::Status::too_few_owners) {
    add(Kind::rollout_stuck,
        fmt::format("stays at {:g}%, since fewer than two accounts, or hosts of trusted accounts, "
                    "can try it",
                    rollout.share),
        by_hand);
  }
}

}  // namespace

void check_rollouts(const Scene& scene, Findings& findings) {
  for (const auto& [id, app] : scene.catalog.apps) {
    std::set<int> seen;
    for (const AppVersion& version : app.versions) {
      if (!version.current || !version.rollout.is_partial()) continue;
      const std::string name = fmt::format("{} {}", app.name, version_text(version.number));
      if (version.newest && seen.insert(version.number).second)
        check_rollout(version.rollout, name, findings);
      const AppVersion* earlier = policy::predecessor_of(version, app);
      if (earlier == nullptr || !earlier->deprecated) continue;
      findings.push_back(
          {Kind::no_version, "database", 0,
           fmt::format(
               "{} goes to {:g}% of the hosts, and the version for the others is deprecated",
               observe::version_name(app, version), version.rollout.share_in_force()),
           Severity::error,
           fmt::format(
               "Run `allot version restore {} {}`, or `allot version rollout {} --share 100`.",
               app.name, version_text(earlier->number), name)});
    }
  }
}

}  // namespace allot::diagnose
