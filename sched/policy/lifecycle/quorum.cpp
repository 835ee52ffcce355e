#include "policy/lifecycle/quorum.h"

#include <algorithm>
#include <set>
#include <vector>

#include "policy/lifecycle/credit.h"

namespace allot::life {
namespace {

using Finding = Verdict::Finding;

bool is_open(const Copy& copy) {
  return copy.awaits_check() || (copy.succeeded() && copy.validation == Validation::inconclusive);
}

// Returns those that agree with `model`, itself included.
std::vector<const Copy*> compare_with(const Copy& model, const std::vector<const Copy*>& sound,
                                      const Examiner& examiner, Verdict& verdict) {
  std::vector<const Copy*> agreeing;
  for (const Copy* copy : sound) {
    const bool same = copy == &model || examiner.agree(*copy, model);
    verdict.findings[copy->id] = same ? Finding::right : Finding::wrong;
    if (same) agreeing.push_back(copy);
  }
  return agreeing;
}

}  // namespace

int quorum_of(const Work& work, const Voting& voting) {
  return work.rules.by_trust && !voting.adaptive ? std::max(work.quorum, 2) : work.quorum;
}

int voices_among(std::span<const Copy* const> copies, const Work& work, const Voting& voting) {
  std::set<std::int64_t> voices;
  for (const Copy* copy : copies) {
    if (work.rules.trusted_only && !copy->trusted) continue;
    voices.insert(voting.by_account || work.rules.by_trust ? number(copy->user)
                                                           : number(copy->host));
  }
  return static_cast<int>(voices.size());
}

Verdict judge(const Work& work, const Examiner& examiner, const Voting& voting) {
  Verdict verdict;
  std::vector<const Copy*> sound;
  for (const Copy& copy : work.copies) {
    if (!is_open(copy)) continue;
    const bool usable = examiner.is_sound(copy);
    verdict.findings[copy.id] = usable ? Finding::undecided : Finding::unsound;
    if (usable) sound.push_back(&copy);
  }
  const auto trusted = std::ranges::find_if(sound, &Copy::trusted);
  const int quorum = quorum_of(work, voting);
  if (const Copy* answer = work.answer()) {
    compare_with(*answer, sound, examiner, verdict);
  } else if (work.rules.by_trust && trusted != sound.end()) {
    verdict.answer = (*trusted)->id;
    compare_with(**trusted, sound, examiner, verdict);
  } else if (voices_among(sound, work, voting) >= quorum) {
    for (const Copy* model : sound) {
      Verdict trial{verdict.findings, model->id};
      if (voices_among(compare_with(*model, sound, examiner, trial), work, voting) > quorum / 2)
        return trial;
    }
  }
  return verdict;
}

void enforce(const Verdict& verdict, Work& work, Ledger& ledger, const AppTerms& app,
             int full_quota, TimePoint now) {
  const bool found_answer = verdict.answer != ResultId{};
  if (work.failures != 0 || (found_answer && work.has_answer())) return;

  std::vector<Copy*> right;
  int undecided = 0;
  for (Copy& copy : work.copies) {
    const auto finding = verdict.findings.find(copy.id);
    if (finding == verdict.findings.end() || !is_open(copy)) continue;
    if (finding->second == Finding::right) {
      copy.validation = Validation::valid;
      right.push_back(&copy);
    } else if (finding->second == Finding::undecided) {
      copy.validation = Validation::inconclusive;
      ++undecided;
    } else {
      copy.validation = Validation::invalid;
      if (finding->second == Finding::unsound) copy.outcome = Outcome::validate_error;
      note_invalid(ledger, work, copy, full_quota);
    }
  }

  const double deserved = appraise(ledger, work, app, right, now);
  if (found_answer) {
    work.canonical = verdict.answer;
    if (work.credit <= 0) work.credit = deserved;
  }
  for (Copy* copy : right) {
    copy->credit = work.credit;
    note_valid(ledger, work, app, *copy, now);
  }
  if (work.has_answer()) return;
  if (undecided > work.max_successes) work.failures |= failure::no_agreement;
  work.wanted = std::max({work.wanted, work.quorum, undecided + 1});
}

}  // namespace allot::life
