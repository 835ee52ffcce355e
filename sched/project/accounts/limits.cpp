#include "project/accounts/limits.h"

#include <algorithm>
#include <array>
#include <ranges>

#include <arpa/inet.h>

#include "base/text.h"
#include "db/allot/allowances.h"
#include "db/allot/newcomers.h"
#include "db/stock/accounts.h"
#include "policy/accounts/standing.h"

namespace allot::project {
namespace {

using Spent = db::Spender::Of;

// One is taken from each, or from none.
Admission admit_one(db::Connection& connection, const policy::Allowance& allowance,
                    const std::set<db::Spender>& spenders, TimePoint now) {
  if (allowance.count <= 0) return {true};
  db::Allowances states = db::lock_allowances(connection, spenders);
  const auto longest_wait = [&] {
    Seconds wait{};
    for (const auto& [spender, rested] : states) wait = std::max(wait, allowance.wait(rested, now));
    return wait;
  };
  if (const Seconds wait = longest_wait(); wait > Seconds{}) return {false, wait};
  for (auto& [spender, rested] : states) rested = allowance.spend(rested, 1, now);
  db::store_allowances(connection, states);
  return {true, longest_wait()};
}

template <class ByUser>
std::vector<UserRecord> users_among(db::Connection& connection, const ByUser& figures) {
  const auto ids = std::views::keys(figures);
  return db::find_users(connection, {}, std::vector<UserId>(ids.begin(), ids.end()));
}

}  // namespace

std::string network_of(std::string_view address) {
  const std::string bare(head(address.substr(0, address.find('%')), INET6_ADDRSTRLEN));
  std::array<unsigned char, 16> bytes{};
  if (inet_pton(AF_INET6, bare.c_str(), bytes.data()) != 1) return printable(bare);
  std::array<char, INET6_ADDRSTRLEN> text{};
  constexpr std::array<unsigned char, 12> as_ipv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (std::ranges::equal(std::span(bytes).first<12>(), as_ipv4))
    return inet_ntop(AF_INET, &bytes[12], text.data(), text.size());
  std::ranges::fill(std::span(bytes).last<8>(), 0);
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size()) + std::string("/64");
}

Admission admit_guess(db::Connection& connection, const AccountLimits& limits,
                      std::string_view address, UserId user, const std::function<bool()>& is_right,
                      TimePoint now) {
  const db::Spender from{Spent::guesses, {}, network_of(address)};
  const db::Spender at{Spent::guesses, user, ""};
  const db::Spender both{Spent::guesses, user, from.address + '*'};  // Even if that is empty.
  db::Allowances states = db::lock_allowances(connection, {from, at, both});
  policy::Guesses guesses{states[from], states[at], states[both]};
  if (const Seconds wait = policy::wait_to_guess(guesses, limits, now); wait > Seconds{})
    return {false, wait};
  const Admission log_in = admit_one(connection, policy::allowance_of_log_ins(limits),
                                     {{Spent::log_ins, {}, from.address}}, now);
  if (!log_in.admitted || is_right()) return log_in;
  guesses = policy::after_wrong_guess(guesses, limits, now);
  db::store_allowances(connection, {{from, guesses.from_address},
                                    {at, guesses.at_account},
                                    {both, guesses.from_address_at_account}});
  return {true, policy::wait_to_guess(guesses, limits, now)};
}

Admission admit_account(db::Connection& connection, const AccountLimits& limits,
                        std::string_view address, TimePoint now) {
  return admit_one(connection, policy::allowance_of_accounts(limits),
                   {{Spent::accounts, {}, network_of(address)}}, now);
}

Admission admit_host(db::Connection& connection, const AccountLimits& limits,
                     std::string_view address, const UserRecord& user, TimePoint now) {
  using policy::hosts_not_counted;
  const policy::Allowance allowance = policy::allowance_of_hosts(user, limits);
  if (allowance.count <= 0 ||
      db::count_hosts_of(connection, user.id, hosts_not_counted) < hosts_not_counted)
    return {true};
  return admit_one(connection, allowance,
                   {{Spent::hosts, {}, network_of(address)}, {Spent::hosts, user.id, ""}}, now);
}

void FailedTasks::add_reported(UserId user, std::span<const Receipt> receipts) {
  for (const Receipt& receipt : receipts) {
    if (policy::is_held_against_account(receipt.ending.validation, receipt.ending.exit_status))
      ++counts_[user];
  }
}

void FailedTasks::add_judged(std::span<const Workunit> before, std::span<const Workunit> after) {
  for (std::size_t job = 0; job < before.size(); ++job) {
    for (std::size_t i = 0; i < before[job].results.size(); ++i) {
      const Result& result = after[job].results[i];
      if (before[job].results[i].validation != result.validation &&
          policy::is_held_against_account(result.validation, result.exit_status))
        ++counts_[result.user];
    }
  }
}

void FailedTasks::charge(db::Connection& connection, const AccountLimits& limits,
                         TimePoint now) const {
  if (counts_.empty() || limits.failed_tasks <= 0) return;
  std::map<UserId, policy::Allowance> allowances;
  std::set<db::Spender> spenders;
  for (const UserRecord& user : users_among(connection, counts_)) {
    allowances[user.id] = policy::allowance_of_failures(user, limits);
    if (allowances[user.id].count > 0) spenders.insert({Spent::failures, user.id, ""});
  }
  db::Allowances states = db::lock_allowances(connection, spenders);
  for (auto& [spender, rested] : states)
    rested = allowances.at(spender.user).spend(rested, counts_.at(spender.user), now);
  db::store_allowances(connection, states);
}

std::vector<UserId> review_new_accounts(db::Connection& connection, TimePoint now) {
  std::map<UserId, int> valid = db::next_newcomers(connection, policy::valid_results_of_proof);
  std::erase_if(valid, [](const auto& entry) { return entry.second == 0; });
  std::vector<UserId> proven;
  for (const UserRecord& user : users_among(connection, valid)) {
    if (policy::has_proved_itself(user, valid.at(user.id), now))
      db::note_as_proven(connection, proven.emplace_back(user.id));
  }
  return proven;
}

}  // namespace allot::project
