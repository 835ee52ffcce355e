// Credit and run-time statistics, by the stock validator's formulas. Pure. Each function passes
// over the rows that `rows` lacks.
#pragma once

#include <span>

#include "model/jobs/app_terms.h"
#include "model/jobs/credit_rows.h"
#include "model/jobs/workunit.h"

namespace allot::policy {

// A day at 1 GFLOPS earns 200.
inline constexpr double credit_per_flop = 200 / 86400e9;

// Takes the valid results' times as samples, and returns the credit that each of them deserves.
double appraise(CreditRows& rows, const Workunit& workunit, const AppTerms& app,
                std::span<Result* const> valid, TimePoint now);

// Pays the result's credit to its host, user and team.
void note_valid(CreditRows& rows, const Workunit& workunit, const AppTerms& app,
                const Result& result, TimePoint now);

// `full_quota` is the project's daily one.
void note_invalid(CreditRows& rows, const Workunit& workunit, const Result& result, int full_quota);
void note_timeout(CreditRows& rows, const Workunit& workunit, const Result& result, int full_quota);

}  // namespace allot::policy
