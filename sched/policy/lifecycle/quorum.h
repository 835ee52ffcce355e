// Which of a job's successes are right: the stock validator's rules. Pure.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>

#include "model/jobs/app_terms.h"
#include "model/jobs/credit_rows.h"
#include "model/jobs/workunit.h"

namespace allot::policy {

// Either may throw, if it cannot tell for now.
struct Examiner {
  std::function<bool(const Result&)> is_sound;
  std::function<bool(const Result&, const Result&)> agree;
};

struct Judgement {
  enum class Finding : std::uint8_t { right, wrong, unsound, undecided };

  std::map<ResultId, Finding> findings;
  ResultId answer{};  // Set only by the verdict that finds it.
};

// Whose results count as separate opinions. Those of one host never do.
struct Voting {
  bool by_account = false;  // Nor do those of one account, whatever the job.
  bool adaptive = false;    // The scheduler decides which hosts may run a job alone.
};

// That is needed without the result of a trusted account.
[[nodiscard]] int quorum_of(const Workunit& workunit, const Voting& voting);
[[nodiscard]] int voices_among(std::span<const Result* const> results, const Workunit& workunit,
                               const Voting& voting);

// With a quorum of voices among the sound successes, the answer is the first that more than half a
// quorum agree on. For a job that goes by trust, a trusted account's is the answer by itself. Later
// successes are compared with the answer.
[[nodiscard]] Judgement judge(const Workunit& workunit, const Examiner& examiner,
                              const Voting& voting = {});

// Marks the results, pays for the right ones, and asks for another result if there is no agreement.
// The job may have changed since it was judged: no result is ever paid twice. Follow it with
// transition().
void enforce(const Judgement& judgement, Workunit& workunit, CreditRows& rows, const AppTerms& app,
             int full_quota, TimePoint now);

}  // namespace allot::policy
