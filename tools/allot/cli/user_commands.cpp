#include "cli/user_commands.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "cli/confirmation.h"
#include "cli/output.h"
#include "db/allot/trust.h"
#include "db/reports/account_list.h"
#include "policy/accounts/standing.h"
#include "project/accounts/deletion.h"
#include "project/accounts/users.h"

namespace allot::cli {
namespace {

bool is_new(const db::ListedAccount& account) {
  return policy::is_new_account(
      {.credit = {account.credit}, .trusted = account.trusted, .unproven = account.unproven});
}

Json json_of_account(const db::ListedAccount& account) {
  const auto unless_never = [](TimePoint time) {
    return time == TimePoint{} ? Json() : Json(number(time));
  };
  return {{"id", number(account.id)},   {"email", account.email},
          {"name", account.name},       {"created", number(account.created)},
          {"hosts", account.hosts},     {"last_contact", unless_never(account.last_contact)},
          {"credit", account.credit},   {"consented", unless_never(account.consented)},
          {"trusted", account.trusted}, {"new", is_new(account)}};
}

std::string table_of_accounts(const std::vector<db::ListedAccount>& accounts) {
  std::size_t width = 7;
  for (const db::ListedAccount& it : accounts) width = std::max(width, it.email.size());
  const auto line = [&](const auto&... cells) {
    return fmt::format("{1:>6}  {2:<{0}}  {3:<10}  {4:>5}  {5:<10}  {6:>8}  {7:<10}  {8:<8}  {9}",
                       width, cells...);
  };
  const auto day = [](TimePoint time) {
    return time == TimePoint{} ? "-" : utc_time(time).substr(0, 10);
  };
  std::string text = line("id", "address", "joined", "hosts", "last call", "credit", "consent",
                          "standing", "name");
  for (const db::ListedAccount& it : accounts) {
    const char* standing = is_new(it) ? "new" : "proven";
    text += '\n' + line(number(it.id), printable(valid_utf8(it.email)), day(it.created), it.hosts,
                        day(it.last_contact), short_count(it.credit), day(it.consented),
                        it.trusted ? "trusted" : standing, printable(valid_utf8(it.name)));
  }
  return text;
}

}  // namespace

void add_user(const Context& context, const std::string& email, const std::string& name) {
  Session session(context);
  const UserRecord user = project::add_user(session.connection, email, name);
  db::trust_user(session.connection, user.id, current_time());
  // The key alone, so that a script can capture it.
  print(context, {{"id", number(user.id)}, {"authenticator", user.authenticator}},
        user.authenticator);
}

void trust_user(const Context& context, const std::string& email, bool trusted) {
  Session session(context);
  const UserRecord user = account_of(session.connection, email);
  if (trusted) {
    db::trust_user(session.connection, user.id, current_time());
  } else {
    db::distrust_user(session.connection, user.id);
  }
  print(context, {{"id", number(user.id)}, {"trusted", trusted}},
        fmt::format("User {}, {}, is {}.", number(user.id), printable(user.email),
                    trusted ? "trusted: its results need no second opinion" : "not trusted"));
}

void list_users(const Context& context, const std::string& text) {
  Session session(context);
  std::vector<db::ListedAccount> accounts;
  for (auto page = db::list_accounts(session.connection, {}); !page.empty();
       page = db::list_accounts(session.connection, page.back().id)) {
    std::ranges::copy_if(page, std::back_inserter(accounts), [&](const db::ListedAccount& it) {
      return contains(lower(it.email + '\n' + it.name), lower(text));
    });
  }
  Json list = Json::array();
  if (context.json) std::ranges::transform(accounts, std::back_inserter(list), json_of_account);
  const char* none =
      text.empty() ? "There are no accounts." : "No account has that in its address or name.";
  print(context, {{"users", list}}, accounts.empty() ? none : table_of_accounts(accounts));
}

void reset_key(const Context& context, const std::string& email) {
  Session session(context);
  const UserRecord user = account_of(session.connection, email);
  const std::string key = project::reset_key(session.connection, user);
  print(context, {{"id", number(user.id)}, {"authenticator", key}}, key);
}

void delete_user(const Context& context, const std::string& email, bool confirmed) {
  Session session(context);
  const UserRecord user = account_of(session.connection, email);
  if (!confirmed) {
    fmt::print(stderr, "Delete user {}, {}, with its hosts and its credit? [y/N] ", number(user.id),
               printable(user.email));
    require_yes();
  }
  const project::DeletedAccount gone =
      project::delete_account(session.connection, session.project, user.id);
  print(context, {{"id", number(user.id)}, {"hosts", gone.hosts}, {"tasks_taken_back", gone.tasks}},
        fmt::format("Deleted user {} with {}, and took back {}.", number(user.id),
                    counted(static_cast<double>(gone.hosts), "host"),
                    counted(static_cast<double>(gone.tasks), "task")));
}

}  // namespace allot::cli
