#include "policy/lifecycle/transition.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "policy/lifecycle/credit.h"
#include "policy/lifecycle/failures.h"

namespace allot::policy {
namespace {

constexpr int most_results_at_once = 10'000;

struct Census {
  int unsent = 0;
  int running = 0;
  int over = 0;
  int successes = 0;
  int unchecked = 0;
  int unchecked_and_trusted = 0;
  int errors = 0;
  int excused = 0;
  int unanswered = 0;
  int unsendable = 0;
};

void count_ended(Census& census, const Result& result) {
  ++census.over;
  if (result.outcome == Outcome::success) {
    if (result.validation != Validation::invalid) ++census.successes;
    if (result.awaits_check()) ++census.unchecked;
    if (result.awaits_check() && result.trusted) ++census.unchecked_and_trusted;
  } else if (result.outcome == Outcome::could_not_send) {
    ++census.unsendable;
  } else if (result.outcome == Outcome::validate_error || result.has_program_failure() ||
             (result.outcome == Outcome::client_error &&
              result.exit_status != exit_status::aborted_by_user)) {
    ++(result.excused ? census.excused : census.errors);
  } else if (result.outcome != Outcome::not_needed) {
    ++census.unanswered;
  }
}

enum class Strangers : std::uint8_t { counted, left_out };

Census take_census(const Workunit& workunit, Strangers strangers = Strangers::counted) {
  Census census;
  for (const Result& result : workunit.results) {
    if (result.state == ServerState::over) {
      if (strangers == Strangers::counted || result.is_of_known_account())
        count_ended(census, result);
    } else {
      ++(result.state == ServerState::in_progress ? census.running : census.unsent);
    }
  }
  return census;
}

// The result that comes back after the answer has been deleted can be compared with nothing.
void settle_latecomers(Workunit& workunit, CreditRows& rows, const TransitionRules& rules,
                       TimePoint now) {
  const Result* answer = workunit.canonical_result();
  const bool answer_gone =
      workunit.has_canonical_result() && (answer == nullptr || answer->deletion != Stage::not_yet);
  for (Result& result : workunit.results) {
    if (result.is_overdue(now)) {
      result.state = ServerState::over;
      result.outcome = Outcome::no_reply;
      note_timeout(rows, workunit, result, rules.daily_quota);
    } else if (result.awaits_check() && (answer_gone || workunit.error_mask != 0)) {
      result.validation = answer_gone ? Validation::too_late : Validation::unchecked;
      result.deletion = Stage::not_yet;
    }
  }
}

int added_priority(const Census& census, const TransitionRules& rules) {
  if (census.over == 0) return 0;
  if (rules.retry_priority != 0) return rules.retry_priority;
  return census.errors == 0 ? rules.timeout_priority : 0;
}

void retry_or_fail(Workunit& workunit, const TransitionRules& rules) {
  const Census census = take_census(workunit);
  const int missing = workunit.target_nresults - census.unsent - census.running - census.successes;
  // Our own jobs outlast what strangers do to them, and then go to known accounts only.
  const Census held = workunit.rules.is_ours ? take_census(workunit, Strangers::left_out) : census;
  const int allowed = workunit.max_total_results - held.unsent - held.running - held.over;
  if (workunit.rules.is_ours &&
      (census.errors > workunit.max_errors || census.successes > workunit.max_successes ||
       missing > allowed - (census.over - held.over)) &&
      census.over > held.over) {
    workunit.rules.known_only = true;
  }
  if (census.unsendable > 0) workunit.error_mask |= failure::unsendable;
  if (held.errors > workunit.max_errors || (workunit.rules.is_ours && fails_by_itself(workunit)))
    workunit.error_mask |= failure::too_many_errors;
  // Unlike the stock rule, this lets the last results finish while they could still make a quorum.
  const int fewest = workunit.rules.by_trust ? 1 : workunit.quorum;
  const bool hopeless = census.unsent + census.running + census.unchecked == 0 ||
                        census.unsent + census.running + census.successes < fewest;
  if (missing > 0 && allowed <= 0 && hopeless) workunit.error_mask |= failure::too_many_results;
  if (workunit.error_mask != 0) return;

  if (census.errors + census.excused > 0 &&
      census.successes + census.running + census.unanswered == 0 && !rules.keep_redundancy_class) {
    workunit.redundancy_class = 0;
    workunit.homogeneous_version = {};
  }
  if (!workunit.targeted) {
    add_results(workunit, std::min(missing, allowed),
                workunit.priority + added_priority(census, rules));
  }
}

void wind_up(Workunit& workunit) {
  for (Result& result : workunit.results) {
    if (result.state == ServerState::unsent || result.state == ServerState::inactive) {
      result.state = ServerState::over;
      result.outcome = Outcome::not_needed;
    } else if (workunit.error_mask != 0 && result.succeeded() &&
               (result.awaits_check() || result.validation == Validation::inconclusive)) {
      result.validation = Validation::unchecked;
    }
  }
  if (workunit.assimilation == Stage::not_yet) workunit.assimilation = Stage::ready;
}

// The inputs, the answer and whatever a silent host has uploaded stay while another result may yet
// need them. A job that may be retried keeps its inputs. Returns when to try again.
TimePoint release_files(Workunit& workunit, const TransitionRules& rules, TimePoint now) {
  TimePoint last_report;
  for (const Result& result : workunit.results)
    last_report = std::max(last_report, result.received);
  if (const TimePoint due = later(last_report, rules.delete_delay); now < due) return due;

  const bool all_settled = std::ranges::all_of(workunit.results, [](const Result& result) {
    return result.state == ServerState::over && !result.awaits_check();
  });
  const bool may_be_retried = workunit.rules.is_ours && workunit.batch != 0 &&
                              workunit.error_mask != 0 && !workunit.has_canonical_result();
  if (all_settled && !may_be_retried && workunit.deletion == Stage::not_yet)
    workunit.deletion = Stage::ready;
  for (Result& result : workunit.results) {
    const bool spent =
        result.received != TimePoint{} && result.id != workunit.canonical && !result.awaits_check();
    if (result.deletion == Stage::not_yet && result.host != HostId{} && (spent || all_settled)) {
      result.deletion = Stage::ready;
    }
  }
  return never;
}

}  // namespace

void add_results(Workunit& workunit, int count, int priority) {
  if (count > most_results_at_once)
    throw std::length_error("its target_nresults asks for " + std::to_string(count) +
                            " more results");
  int next = 0;
  for (const Result& result : workunit.results) {
    const std::string_view suffix =
        std::string_view(result.name).substr(result.name.rfind('_') + 1);
    int ordinal = 0;
    std::from_chars(suffix.begin(), suffix.end(), ordinal);
    next = std::max(next, ordinal + 1);
  }
  for (int i = 0; i < count; ++i) {
    workunit.results.push_back(
        {.name = workunit.name + '_' + std::to_string(next + i), .priority = priority});
  }
}

void transition(Workunit& workunit, CreditRows& rows, const TransitionRules& rules, TimePoint now) {
  settle_latecomers(workunit, rows, rules, now);
  blame_hosts(workunit, rows, rules.daily_quota);
  if (!workunit.has_canonical_result() && workunit.error_mask == 0) retry_or_fail(workunit, rules);
  const bool ended = workunit.has_canonical_result() || workunit.error_mask != 0;
  if (ended) wind_up(workunit);

  const Census census = take_census(workunit);
  workunit.needs_validation = (census.unchecked > 0 && (workunit.has_canonical_result() ||
                                                        census.successes >= workunit.quorum)) ||
                              (census.unchecked_and_trusted > 0 && workunit.rules.by_trust);

  TimePoint next = ended ? never : idle_until(workunit, now);
  if (workunit.assimilation == Stage::done)
    next = std::min(next, release_files(workunit, rules, now));
  for (const Result& result : workunit.results) {
    if (result.state == ServerState::in_progress) next = std::min(next, result.deadline);
  }
  workunit.transition_time = std::max(next, later(now, Seconds{1}));
}

TimePoint idle_until(const Workunit& workunit, TimePoint now) {
  return std::min(never, later(now, std::max(10 * one_day, 1.5 * workunit.delay_bound)));
}

}  // namespace allot::policy
