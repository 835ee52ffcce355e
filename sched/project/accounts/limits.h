// Holding addresses and accounts to their allowances. All but the last need an open transaction.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "db/core/connection.h"
#include "model/hosts/records.h"
#include "model/jobs/workunit.h"
#include "model/settings.h"

namespace allot::project {

// What is limited as one: an IPv4 address, or the /64 of an IPv6 address, which one home is given.
[[nodiscard]] std::string network_of(std::string_view address);

struct Admission {
  bool admitted = false;
  Seconds wait{};  // Until the next would be.
};

// `is_right` is called only if the guess is admitted, and a right one costs nothing. Other guesses
// from that address or at that account wait meanwhile, so that guessing in parallel gains nothing.
[[nodiscard]] Admission admit_guess(db::Connection& connection, const AccountLimits& limits,
                                    std::string_view address, UserId user,
                                    const std::function<bool()>& is_right, TimePoint now);

[[nodiscard]] Admission admit_account(db::Connection& connection, const AccountLimits& limits,
                                      std::string_view address, TimePoint now);
[[nodiscard]] Admission admit_host(db::Connection& connection, const AccountLimits& limits,
                                   std::string_view address, const UserRecord& user, TimePoint now);

// Counts failed tasks against their accounts. It makes no statement unless there is one.
class FailedTasks {
 public:
  void add_reported(UserId user, std::span<const Receipt> receipts);
  // Those that have become invalid. Both hold the same jobs.
  void add_judged(std::span<const Workunit> before, std::span<const Workunit> after);
  void charge(db::Connection& connection, const AccountLimits& limits, TimePoint now) const;

 private:
  std::map<UserId, int> counts_;
};

// Ends the limit of the next few new accounts that have proved themselves, and returns those.
std::vector<UserId> review_new_accounts(db::Connection& connection, TimePoint now);

}  // namespace allot::project
