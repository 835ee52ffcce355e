// Credit and run-time statistics, by the stock validator's formulas. Pure. Each function passes
// over the rows that the ledger lacks.
#pragma once

#include <span>

#include "model/jobs/workunit.h"

namespace allot::life {

// A day at 1 GFLOPS earns 200.
inline constexpr double credit_per_flop = 200 / 86400e9;

// Takes the valid copies' times as samples, and returns the credit that each of them deserves.
double appraise(Ledger& ledger, const Work& work, const AppTerms& app, std::span<Copy* const> valid,
                TimePoint now);

// Pays the copy's credit to its host, user and team.
void note_valid(Ledger& ledger, const Work& work, const AppTerms& app, const Copy& copy,
                TimePoint now);

// `full_quota` is the project's daily one.
void note_invalid(Ledger& ledger, const Work& work, const Copy& copy, int full_quota);
void note_timeout(Ledger& ledger, const Work& work, const Copy& copy, int full_quota);

}  // namespace allot::life
