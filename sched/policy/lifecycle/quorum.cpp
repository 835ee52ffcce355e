#include "policy/lifecycle/quorum.h"

#include <algorithm>
#include <set>
#include <vector>

#include "policy/lifecycle/credit.h"

namespace allot::policy {
namespace {

using Finding = Judgement::Finding;

bool is_open(const Result& result) {
  return result.awaits_check() ||
         (result.succeeded() && result.validation == Validation::inconclusive);
}

// Returns those that agree with `model`, itself included.
std::vector<const Result*> compare_with(const Result& model,
                                        const std::vector<const Result*>& sound,
                                        const Examiner& examiner, Judgement& judgement) {
  std::vector<const Result*> agreeing;
  for (const Result* result : sound) {
    const bool same = result == &model || examiner.agree(*result, model);
    judgement.findings[result->id] = same ? Finding::right : Finding::wrong;
    if (same) agreeing.push_back(result);
  }
  return agreeing;
}

}  // namespace

int quorum_of(const Workunit& workunit, const Voting& voting) {
  return workunit.rules.by_trust && !voting.adaptive ? std::max(workunit.quorum, 2)
                                                     : workunit.quorum;
}

int voices_among(std::span<const Result* const> results, const Workunit& workunit,
                 const Voting& voting) {
  std::set<std::int64_t> voices;
  for (const Result* result : results) {
    if (workunit.rules.trusted_only && !result->trusted) continue;
    voices.insert(voting.by_account || workunit.rules.by_trust ? number(result->user)
                                                               : number(result->host));
  }
  return static_cast<int>(voices.size());
}

Judgement judge(const Workunit& workunit, const Examiner& examiner, const Voting& voting) {
  Judgement judgement;
  std::vector<const Result*> sound;
  for (const Result& result : workunit.results) {
    if (!is_open(result)) continue;
    const bool usable = examiner.is_sound(result);
    judgement.findings[result.id] = usable ? Finding::undecided : Finding::unsound;
    if (usable) sound.push_back(&result);
  }
  const auto trusted = std::ranges::find_if(sound, &Result::trusted);
  const int quorum = quorum_of(workunit, voting);
  if (const Result* answer = workunit.canonical_result()) {
    compare_with(*answer, sound, examiner, judgement);
  } else if (workunit.rules.by_trust && trusted != sound.end()) {
    judgement.answer = (*trusted)->id;
    compare_with(**trusted, sound, examiner, judgement);
  } else if (voices_among(sound, workunit, voting) >= quorum) {
    for (const Result* model : sound) {
      Judgement trial{judgement.findings, model->id};
      if (voices_among(compare_with(*model, sound, examiner, trial), workunit, voting) > quorum / 2)
        return trial;
    }
  }
  return judgement;
}

void enforce(const Judgement& judgement, Workunit& workunit, CreditRows& rows, const AppTerms& app,
             int full_quota, TimePoint now) {
  const bool found_answer = judgement.answer != ResultId{};
  if (workunit.error_mask != 0 || (found_answer && workunit.has_canonical_result())) return;

  std::vector<Result*> right;
  int undecided = 0;
  int in_dispute = 0;  // Strangers cannot make one of our own jobs fail.
  for (Result& result : workunit.results) {
    const auto finding = judgement.findings.find(result.id);
    if (finding == judgement.findings.end() || !is_open(result)) continue;
    if (finding->second == Finding::right) {
      result.validation = Validation::valid;
      right.push_back(&result);
    } else if (finding->second == Finding::undecided) {
      result.validation = Validation::inconclusive;
      ++undecided;
      if (result.is_of_known_account() || !workunit.rules.is_ours) ++in_dispute;
    } else {
      result.validation = Validation::invalid;
      if (finding->second == Finding::unsound) result.outcome = Outcome::validate_error;
      note_invalid(rows, workunit, result, full_quota);
    }
  }

  const double deserved = appraise(rows, workunit, app, right, now);
  if (found_answer) {
    workunit.canonical = judgement.answer;
    if (workunit.credit <= 0) workunit.credit = deserved;
  }
  for (Result* result : right) {
    result->credit = workunit.credit;
    note_valid(rows, workunit, app, *result, now);
  }
  if (workunit.has_canonical_result()) return;
  if (in_dispute > workunit.max_successes) workunit.error_mask |= failure::no_agreement;
  workunit.target_nresults = std::max({workunit.target_nresults, workunit.quorum, undecided + 1});
}

}  // namespace allot::policy
