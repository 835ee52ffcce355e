#include "policy/accounts/standing.h"

#include <algorithm>

namespace allot::policy {
namespace {

constexpr Seconds allowance_hour{3600};
constexpr Allowance guesses_at_an_account{10, allowance_hour};
constexpr Allowance guesses_under_attack{1, Seconds{600}};

// About what one desktop computer earns.
constexpr double daily_credit_of_a_computer = 10'000;

Allowance guesses_from_an_address(const AccountLimits& limits) {
  return {static_cast<double>(limits.wrong_passwords), allowance_hour};
}

Allowance daily_allowance(const UserRecord& user, int count) {
  if (user.trusted) return {};
  // The recent average is extrapolated from an account's first result, and so can be anything.
  const double credit = is_new_account(user) ? 0 : std::min(user.credit.average, user.credit.total);
  return {count * (1 + (std::max(0.0, credit) / daily_credit_of_a_computer)), one_day};
}

}  // namespace

Seconds wait_to_guess(const Guesses& guesses, const AccountLimits& limits, TimePoint now) {
  if (limits.wrong_passwords <= 0) return {};
  return std::max(guesses_from_an_address(limits).wait(guesses.from_address, now),
                  std::min(guesses_at_an_account.wait(guesses.at_account, now),
                           guesses_under_attack.wait(guesses.from_address_at_account, now)));
}

Guesses after_wrong_guess(const Guesses& guesses, const AccountLimits& limits, TimePoint now) {
  return {guesses_from_an_address(limits).spend(guesses.from_address, 1, now),
          guesses_at_an_account.spend(guesses.at_account, 1, now),
          guesses_under_attack.spend({}, 1, now)};
}

Allowance allowance_of_accounts(const AccountLimits& limits) {
  return {static_cast<double>(limits.new_accounts), allowance_hour};
}

Allowance allowance_of_log_ins(const AccountLimits& limits) {
  return {10.0 * limits.wrong_passwords, allowance_hour};
}

Allowance allowance_of_hosts(const UserRecord& user, const AccountLimits& limits) {
  return daily_allowance(user, limits.new_hosts);
}

Allowance allowance_of_failures(const UserRecord& user, const AccountLimits& limits) {
  return daily_allowance(user, limits.failed_tasks);
}

bool is_held_against_account(Validation validation, int exit_status) {
  return validation == Validation::invalid && exit_status != exit_status::aborted_by_project;
}

bool is_new_account(const UserRecord& user) {
  return user.unproven && (!user.trusted || user.credit.total <= 0);
}

bool has_proved_itself(const UserRecord& user, int valid_results, TimePoint now) {
  if (user.trusted) return valid_results > 0;
  return valid_results >= valid_results_of_proof && now - user.created >= one_day;
}

}  // namespace allot::policy
