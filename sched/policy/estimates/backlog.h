#pragma once

#include <map>

#include "model/hosts/request.h"
#include "model/refusal.h"
#include "model/units.h"

namespace allot::policy {

// One task as the deadline check sees it. Times are wall-clock, counted from now.
struct Load {
  Seconds duration{};
  Instances instances{1};
  Seconds due{};
  Seconds alone{};          // The least that it is expected to take on an idle instance.
  double spread = 0;        // The standard deviation of its duration, as a share.
  bool may_gamble = false;  // On an idle instance, a fair chance of being in time is enough.
};

// The work that waits for one resource of a host, run earliest deadline first.
class Backlog {
 public:
  struct Terms {
    Instances instances{1};
    Demand demand;
    double share = 1;  // This project's part of the host.
    Seconds margin{};  // The client runs a task at high priority unless it has this to spare.
    bool limits_jumps = false;  // Few tasks may go ahead of those that came before them.
  };

  explicit Backlog(const Terms& terms) : terms_(terms) {}

  // Refuses a task that would be late, or would make another late, at the project's share of the
  // host, with the client's margin and with bad luck in run times. A task for an idle instance only
  // has to finish in time.
  [[nodiscard]] Verdict check(const Load& load) const;

  void hold(const Load& load);  // What the host already has.
  void add(const Load& load);   // What this reply gives it.

 private:
  struct Work {
    InstanceSeconds mean;
    double variance = 0;

    void add(const Load& load);
    void add(const Work& other);
  };
  struct Due {
    Work work;
    Load longest;
  };

  void queue(const Load& load);
  [[nodiscard]] bool has_idle_instance() const;
  [[nodiscard]] Seconds finish(const Work& until_then, const Load& last) const;

  Terms terms_;
  Instances occupied_;
  Instances added_;
  InstanceSeconds held_;
  std::map<Seconds, Due> by_deadline_;
};

}  // namespace allot::policy
