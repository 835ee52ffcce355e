#include "policy/lifecycle/transition.h"

#include <algorithm>
#include <charconv>

#include "policy/lifecycle/credit.h"

namespace allot::life {
namespace {

struct Census {
  int unsent = 0;
  int running = 0;
  int over = 0;
  int successes = 0;
  int unchecked = 0;
  int unchecked_and_trusted = 0;
  int errors = 0;
  int unanswered = 0;
  int unsendable = 0;
};

void count_ended(Census& census, const Copy& copy) {
  ++census.over;
  if (copy.outcome == Outcome::success) {
    if (copy.validation != Validation::invalid) ++census.successes;
    if (copy.awaits_check()) ++census.unchecked;
    if (copy.awaits_check() && copy.trusted) ++census.unchecked_and_trusted;
  } else if (copy.outcome == could_not_send) {
    ++census.unsendable;
  } else if (copy.outcome == Outcome::validate_error ||
             (copy.outcome == Outcome::client_error &&
              copy.exit_status != exit_status::aborted_by_user)) {
    ++census.errors;
  } else if (copy.outcome != not_needed) {
    ++census.unanswered;
  }
}

Census take_census(const Work& work) {
  Census census;
  for (const Copy& copy : work.copies) {
    if (copy.state == ServerState::over) {
      count_ended(census, copy);
    } else {
      ++(copy.state == ServerState::in_progress ? census.running : census.unsent);
    }
  }
  return census;
}

// The copy that comes back after the answer has been deleted can be compared with nothing.
void settle_latecomers(Work& work, Ledger& ledger, const Rules& rules, TimePoint now) {
  const Copy* answer = work.answer();
  const bool answer_gone =
      work.has_answer() && (answer == nullptr || answer->deletion != Stage::not_yet);
  for (Copy& copy : work.copies) {
    if (copy.is_overdue(now)) {
      copy.state = ServerState::over;
      copy.outcome = Outcome::no_reply;
      note_timeout(ledger, work, copy, rules.daily_quota);
    } else if (copy.awaits_check() && (answer_gone || work.failures != 0)) {
      copy.validation = answer_gone ? too_late : unchecked;
      copy.deletion = Stage::not_yet;
    }
  }
}

void add_copies(Work& work, int count, int priority) {
  int next = 0;
  for (const Copy& copy : work.copies) {
    const std::string_view suffix = std::string_view(copy.name).substr(copy.name.rfind('_') + 1);
    int ordinal = 0;
    std::from_chars(suffix.begin(), suffix.end(), ordinal);
    next = std::max(next, ordinal + 1);
  }
  for (int i = 0; i < count; ++i) {
    work.copies.push_back(
        {.name = work.name + '_' + std::to_string(next + i), .priority = priority});
  }
}

int added_priority(const Census& census, const Rules& rules) {
  if (census.over == 0) return 0;
  if (rules.retry_priority != 0) return rules.retry_priority;
  return census.errors == 0 ? rules.timeout_priority : 0;
}

void retry_or_fail(Work& work, const Rules& rules) {
  const Census census = take_census(work);
  const int missing = work.wanted - census.unsent - census.running - census.successes;
  const int allowed = work.max_copies - static_cast<int>(work.copies.size());
  if (census.unsendable > 0) work.failures |= failure::unsendable;
  if (census.errors > work.max_errors) work.failures |= failure::too_many_errors;
  // Unlike the stock rule, this lets the last copies finish while they could still make a quorum.
  const int fewest = work.rules.by_trust ? 1 : work.quorum;
  const bool hopeless = census.unsent + census.running + census.unchecked == 0 ||
                        census.unsent + census.running + census.successes < fewest;
  if (missing > 0 && allowed <= 0 && hopeless) work.failures |= failure::too_many_copies;
  if (work.failures != 0) return;

  if (census.errors > 0 && census.successes + census.running + census.unanswered == 0 &&
      !rules.keep_redundancy_class) {
    work.redundancy_class = 0;
    work.homogeneous_version = {};
  }
  if (!work.targeted) {
    add_copies(work, std::min(missing, allowed), work.priority + added_priority(census, rules));
  }
}

void wind_up(Work& work) {
  for (Copy& copy : work.copies) {
    if (copy.state == ServerState::unsent || copy.state == ServerState::inactive) {
      copy.state = ServerState::over;
      copy.outcome = not_needed;
    } else if (work.failures != 0 && copy.succeeded() &&
               (copy.awaits_check() || copy.validation == Validation::inconclusive)) {
      copy.validation = unchecked;
    }
  }
  if (work.assimilation == Stage::not_yet) work.assimilation = Stage::ready;
}

// The inputs, the answer and whatever a silent host has uploaded stay while another copy may yet
// need them. Returns when to try again.
TimePoint release_files(Work& work, const Rules& rules, TimePoint now) {
  TimePoint last_report;
  for (const Copy& copy : work.copies) last_report = std::max(last_report, copy.received);
  if (const TimePoint due = later(last_report, rules.delete_delay); now < due) return due;

  const bool all_settled = std::ranges::all_of(work.copies, [](const Copy& copy) {
    return copy.state == ServerState::over && !copy.awaits_check();
  });
  if (all_settled && work.deletion == Stage::not_yet) work.deletion = Stage::ready;
  for (Copy& copy : work.copies) {
    const bool spent =
        copy.received != TimePoint{} && copy.id != work.canonical && !copy.awaits_check();
    if (copy.deletion == Stage::not_yet && copy.host != HostId{} && (spent || all_settled)) {
      copy.deletion = Stage::ready;
    }
  }
  return never;
}

}  // namespace

void transition(Work& work, Ledger& ledger, const Rules& rules, TimePoint now) {
  settle_latecomers(work, ledger, rules, now);
  if (!work.has_answer() && work.failures == 0) retry_or_fail(work, rules);
  const bool ended = work.has_answer() || work.failures != 0;
  if (ended) wind_up(work);

  const Census census = take_census(work);
  work.needs_validation =
      (census.unchecked > 0 && (work.has_answer() || census.successes >= work.quorum)) ||
      (census.unchecked_and_trusted > 0 && work.rules.by_trust);

  TimePoint next = ended ? never : idle_until(work, now);
  if (work.assimilation == Stage::done) next = std::min(next, release_files(work, rules, now));
  for (const Copy& copy : work.copies) {
    if (copy.state == ServerState::in_progress) next = std::min(next, copy.deadline);
  }
  work.next_look = std::max(next, later(now, Seconds{1}));
}

TimePoint idle_until(const Work& work, TimePoint now) {
  return std::min(never, later(now, std::max(10 * one_day, 1.5 * work.delay_bound)));
}

}  // namespace allot::life
