// What an address and an account may do, so that nobody can flood the project.
#pragma once

#include "model/hosts/records.h"
#include "model/settings.h"
#include "policy/accounts/allowance.h"

namespace allot::policy {

// The states of the allowances that a password is held against.
struct Guesses {
  Seconds from_address{};
  Seconds at_account{};
  Seconds from_address_at_account{};
};

// An account that has had many wrong passwords takes one from each address in ten minutes. So what
// comes from other addresses can never keep its owner waiting for longer than that.
[[nodiscard]] Seconds wait_to_guess(const Guesses& guesses, const AccountLimits& limits,
                                    TimePoint now);
[[nodiscard]] Guesses after_wrong_guess(const Guesses& guesses, const AccountLimits& limits,
                                        TimePoint now);

[[nodiscard]] Allowance allowance_of_accounts(const AccountLimits& limits);

// Of passwords, right or wrong, from an address. Each is costly to check.
[[nodiscard]] Allowance allowance_of_log_ins(const AccountLimits& limits);

// An account's first hosts are bounded by the limit on accounts, and so are not counted again.
inline constexpr int hosts_not_counted = 2;

// Both grow with the recent credit of an account that is not new. A trusted account has no limit.
[[nodiscard]] Allowance allowance_of_hosts(const UserRecord& user, const AccountLimits& limits);
[[nodiscard]] Allowance allowance_of_failures(const UserRecord& user, const AccountLimits& limits);

// Whether the task counts against that allowance. A fault of the program does not, until the job
// has succeeded elsewhere and the result has become invalid.
[[nodiscard]] bool is_held_against_account(Validation validation, int exit_status);

[[nodiscard]] bool is_new_account(const UserRecord& user);

inline constexpr int valid_results_of_proof = 100;

// A few results prove nothing: at a quorum of one, or among a forger's own accounts, junk is valid.
[[nodiscard]] bool has_proved_itself(const UserRecord& user, int valid_results, TimePoint now);

}  // namespace allot::policy
