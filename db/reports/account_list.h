// The accounts, as the admin sees them.
#pragma once

#include <string>
#include <vector>

#include "db/core/connection.h"

namespace allot::db {

struct ListedAccount {
  UserId id{};
  std::string email;
  std::string name;
  TimePoint created;
  double credit = 0;
  int hosts = 0;
  TimePoint last_contact;  // Both are zero for never.
  TimePoint consented;
  bool trusted = false;
  bool unproven = false;
};

// The next thousand after that id.
[[nodiscard]] std::vector<ListedAccount> list_accounts(Connection& connection, UserId after);

}  // namespace allot::db
