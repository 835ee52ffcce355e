// What must hold of dedicated hosts after every poll. It is worked out without the policy's ledger.
#pragma once

#include <map>
#include <string>

#include "policy/reservations/access.h"
#include "support/catch.h"
#include "support/lab.h"

namespace allot::test {

struct Poll {
  std::size_t host = 0;
  bool delivered = true;
  std::vector<Node> before;
};

// Counts the polls in which each invariant had something to say.
using Coverage = std::map<std::string, int>;

inline constexpr double slack = 1e-6;

inline const Claim* same_claim(const Claim& claim, const Node& node) {
  const auto found = std::ranges::find(node.claims, claim.result, &Claim::result);
  return found == node.claims.end() ? nullptr : &*found;
}

// One node, before and after a poll of any host.
class NodeAudit {
 public:
  NodeAudit(Lab& lab, const Node& before, const Node& after, Coverage& coverage)
      : lab_(lab), before_(before), after_(after), coverage_(coverage) {}

  void holds_do_not_overlap() const {
    for (const Hold& hold : after_.holds) {
      Node sum;
      for (const Hold& other : holds_at(hold.start)) {
        sum.cpus += other.cpus;
        sum.memory += other.memory;
      }
      REQUIRE(sum.cpus <= after_.cpus);
      REQUIRE(sum.memory <= after_.memory);
      REQUIRE(hold.tasks >= lab_.dedicated_hosts().reservation(hold.reservation)->least_per_host);
      if (sum.cpus > hold.cpus) ++coverage_["two reservations on a host"];
    }
  }

  void new_holds_count_every_task() const {
    for (const Hold& hold : after_.holds) {
      if (tasks_before(hold) >= hold.held()) continue;
      double strangers = 0;
      for (const Claim& claim : after_.claims) {
        if (same_claim(claim, before_) != nullptr && !claim.borrower &&
            lasts_until(claim, hold.start) && !admits(hold, claim))
          strangers += claim.cpus.value;
      }
      REQUIRE((hold.cpus.value * hold.held() / hold.tasks) + strangers <=
              after_.cpus.value + slack);
      if (!before_.claims.empty()) ++coverage_["a reservation placed beside tasks"];
    }
  }

  void holds_stay_with_suspended_tasks() const {
    for (const Claim& claim : before_.claims) {
      const Claim* still = same_claim(claim, after_);
      if (!claim.is_suspended() || still == nullptr || !still->is_suspended() ||
          !after_.is_live(lab_.dedicated_hosts(), lab_.now))
        continue;
      for (const Hold& hold : before_.holds) {
        if (hold.end <= lab_.now || hold.held() == 0 || !admits(hold, claim)) continue;
        const auto stays = [&](const Hold& now) {
          return is_same(hold, now) && now.held() >= hold.held();
        };
        REQUIRE(std::ranges::any_of(after_.holds, stays));
        ++coverage_["a reservation with a suspended task"];
      }
    }
  }

  void new_tasks_are_admitted() const {
    const std::vector<Claim> kept =
        claims_where([&](const Claim& claim) { return claim.is_active() && !is_new(claim); });
    const std::vector<Claim> all = claims_where(&Claim::is_active);
    if (all.size() == kept.size()) return;
    REQUIRE(lack(all, lab_.now) <= lack(kept, lab_.now) + slack);
    for (const Hold& hold : after_.holds) {
      if (hold.start > lab_.now) REQUIRE(lack(all, hold.start) <= lack(kept, hold.start) + slack);
      ++coverage_["a task started on a reserved host"];
    }
  }

  void preemption_is_justified() const {
    for (const Claim& victim : after_.claims) {
      const Claim* was = same_claim(victim, before_);
      if (was == nullptr || victim.preemptions == was->preemptions) continue;
      REQUIRE(lab_.dedicated_hosts().job_class(victim.credentials.job_class).preemptee);
      REQUIRE(victim.preemptions <= lab_.dedicated_hosts().most_preemptions);
      const auto outranks = [&](const Claim& claim) {
        return is_new(claim) && is_preemptor(claim) && claim.priority > victim.priority;
      };
      REQUIRE(std::ranges::any_of(after_.claims, outranks));
      if (after_.holds.empty() && victim.is_suspended()) REQUIRE(after_.idle_cpus() < victim.cpus);
      ++coverage_[victim.is_suspended() ? "a suspension" : "a requeue"];
    }
  }

  void no_suspension_overruns_a_reservation() const {
    const auto loans_end = [&](bool with_new) {
      Seconds end{};
      for (const Claim& claim : claims_where(&Claim::is_active)) {
        if (claim.borrower && (with_new || !is_new(claim))) end = std::max(end, claim.remaining);
      }
      return end;
    };
    const auto restored = [&](Seconds delay) {
      std::vector<Claim> claims =
          claims_where([&](const Claim& claim) { return !claim.borrower && !is_new(claim); });
      for (Claim& claim : claims) claim.remaining += claim.is_suspended() ? delay : Seconds{};
      return claims;
    };
    for (const Hold& hold : after_.holds) {
      if (hold.start <= lab_.now || loans_end(true) == loans_end(false)) continue;
      REQUIRE(lack(restored(loans_end(true)), hold.start) <=
              lack(restored(loans_end(false)), hold.start) + slack);
      ++coverage_["a suspension before a reservation"];
    }
  }

  void lent_cpus_return_first() const {
    for (const Claim& claim : after_.claims) {
      if (!claim.is_suspended()) continue;
      REQUIRE(after_.idle_cpus() < claim.cpus);
      const Claim* was = same_claim(claim, before_);
      for (const Claim& other : after_.claims) {
        if (was != nullptr && was->is_suspended() && is_new(other)) REQUIRE(is_preemptor(other));
      }
    }
  }

  void memory_is_counted() const {
    Bytes used;
    for (const Claim& claim : after_.claims)
      used += claim.state == Claim::State::aborted ? Bytes{} : claim.memory;
    REQUIRE(used <= after_.memory);
  }

  void suspended_tasks_do_not_time_out() const {
    for (const Claim& claim : claims_where(&Claim::is_suspended)) {
      const auto deadline = lab_.database().value<TimePoint>(db::Sql(
          "SELECT report_deadline FROM result WHERE id = {} AND server_state = 4", claim.result));
      if (deadline == TimePoint{}) continue;  // Its host was silent for too long.
      REQUIRE(deadline - lab_.now >= lab_.dedicated_hosts().longest_silence());
      ++coverage_["a deadline moved out"];
    }
  }

  void the_client_runs_what_is_claimed(const Workstation& host) const {
    std::set<std::string> claimed;
    for (const Claim& claim : claims_where(&Claim::is_active)) claimed.insert(claim.name);
    std::set<std::string> running = host.running(lab_.now);
    // A client leaves no CPU idle, even if the suspended task would like more.
    for (const Claim& claim : claims_where(&Claim::is_suspended)) {
      if (after_.idle_cpus().value > 0) running.erase(claim.name);
    }
    REQUIRE(running == claimed);
  }

  void a_silent_host_loses_floating_holds() const {
    if (lab_.now - after_.seen <=
        lab_.dedicated_hosts().longest_silence() + lab_.dedicated_hosts().poll_interval)
      return;
    for (const Hold& hold : after_.holds)
      REQUIRE_FALSE(lab_.dedicated_hosts().reservation(hold.reservation)->floats);
    ++coverage_["a silent host"];
  }

 private:
  static bool is_same(const Hold& a, const Hold& b) {
    return a.reservation == b.reservation && a.start == b.start;
  }

  [[nodiscard]] int tasks_before(const Hold& hold) const {
    const auto found =
        std::ranges::find_if(before_.holds, [&](const Hold& old) { return is_same(old, hold); });
    return found == before_.holds.end() ? 0 : found->held();
  }
  [[nodiscard]] bool is_new(const Claim& claim) const {
    return same_claim(claim, before_) == nullptr;
  }
  [[nodiscard]] bool is_preemptor(const Claim& claim) const {
    return lab_.dedicated_hosts().job_class(claim.credentials.job_class).preemptor;
  }
  [[nodiscard]] bool admits(const Hold& hold, const Claim& claim) const {
    return policy::affinity_of(*lab_.dedicated_hosts().reservation(hold.reservation),
                               claim.credentials, lab_.dedicated_hosts())
        .has_value();
  }
  [[nodiscard]] bool lasts_until(const Claim& claim, TimePoint time) const {
    return claim.state != Claim::State::aborted &&
           std::max(later(after_.seen, claim.remaining),
                    later(lab_.now, lab_.dedicated_hosts().poll_interval)) > time;
  }
  [[nodiscard]] std::vector<Claim> claims_where(
      const std::function<bool(const Claim&)>& test) const {
    std::vector<Claim> found;
    std::ranges::copy_if(after_.claims, std::back_inserter(found), test);
    return found;
  }
  [[nodiscard]] std::vector<Hold> holds_at(TimePoint time) const {
    std::vector<Hold> found;
    std::ranges::copy_if(after_.holds, std::back_inserter(found),
                         [&](const Hold& hold) { return hold.covers(time); });
    return found;
  }

  // By Hall's theorem: the worst overload of what is left when some of the holds are closed.
  [[nodiscard]] double lack(const std::vector<Claim>& claims, TimePoint time) const {
    const std::vector<Hold> holds = holds_at(time);
    double worst = 0;
    for (unsigned choice = 0; choice < 1U << holds.size(); ++choice) {
      std::vector<Hold> closed;
      double overload = -after_.cpus.value;
      for (std::size_t i = 0; i < holds.size(); ++i) {
        if ((choice >> i & 1U) != 0) overload += closed.emplace_back(holds[i]).cpus.value;
      }
      for (const Claim& claim : claims) {
        const auto opens = [&](const Hold& hold) { return admits(hold, claim); };
        if (lasts_until(claim, time) && std::ranges::none_of(closed, opens))
          overload += claim.cpus.value;
      }
      worst = std::max(worst, overload);
    }
    return worst;
  }

  Lab& lab_;
  const Node& before_;
  const Node& after_;
  Coverage& coverage_;
};

inline void check_bookings(Lab& lab, const std::vector<Node>& nodes, Coverage& coverage) {
  std::map<std::pair<std::string, TimePoint>, int> held;
  for (const Node& node : nodes) {
    for (const Hold& hold : node.holds) held[{hold.reservation, hold.start}] += hold.tasks;
  }
  for (const auto& [occurrence, tasks] : held)
    REQUIRE(tasks <= lab.dedicated_hosts().reservation(occurrence.first)->tasks);
  for (const project::Booking& booking :
       project::read_bookings(lab.database(), lab.dedicated_hosts(), lab.now)) {
    int tasks = 0;
    for (const project::Booking::Part& part : booking.parts) tasks += part.hold.held();
    REQUIRE(booking.is_partial() == (tasks < booking.occurrence.reservation->tasks));
    if (booking.is_partial()) ++coverage["a partial reservation"];
  }
}

inline void check_invariants(Lab& lab, const Poll& poll, Coverage& coverage) {
  const std::vector<Node> nodes = lab.nodes();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    INFO("host " << i + 1);
    const NodeAudit audit(lab, poll.before.at(i), nodes[i], coverage);
    audit.holds_do_not_overlap();
    audit.new_holds_count_every_task();
    audit.holds_stay_with_suspended_tasks();
    audit.new_tasks_are_admitted();
    audit.preemption_is_justified();
    audit.no_suspension_overruns_a_reservation();
    audit.lent_cpus_return_first();
    audit.memory_is_counted();
    audit.a_silent_host_loses_floating_holds();
    if (i != poll.host) continue;
    audit.suspended_tasks_do_not_time_out();
    if (poll.delivered) audit.the_client_runs_what_is_claimed(lab.hosts[i]);
  }
  check_bookings(lab, nodes, coverage);
}

}  // namespace allot::test
