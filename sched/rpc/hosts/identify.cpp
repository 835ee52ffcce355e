#include "rpc/hosts/identify.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/text.h"
#include "db/stock/accounts.h"
#include "db/stock/hosts.h"
#include "policy/hosts/identity.h"
#include "project/accounts/limits.h"

namespace allot::rpc {
namespace {

constexpr int longest_merge_chain = 32;

bool could_be_key(std::string_view key) {
  return !key.empty() && std::ranges::all_of(key, [](char c) { return c > ' ' && c <= '~'; });
}

std::vector<UserRecord> load_users(db::Connection& connection,
                                   std::span<RequestContext* const> calls) {
  std::vector<std::string> keys;
  std::vector<UserId> ids;
  for (const RequestContext* call : calls) {
    const std::string& key = call->request.authenticator;
    if (!could_be_key(key)) continue;
    keys.push_back(key);
    const auto id = dotted_numbers(key);
    if (contains(key, "_") && !id.empty()) ids.push_back(UserId{id.front()});
  }
  return db::find_users(connection, keys, ids);
}

std::optional<Identity> authenticate(const std::string& key, std::span<const UserRecord> users) {
  if (!could_be_key(key)) return std::nullopt;
  for (const UserRecord& user : users) {
    if (same_secret(key, user.authenticator)) return Identity{.user = user};
    if (key.starts_with(fmt::format("{}_", number(user.id))) && same_secret(key, weak_key(user))) {
      return Identity{.user = user, .weak_key = true};
    }
  }
  return std::nullopt;
}

std::optional<HostRecord> follow_merges(db::Connection& connection, HostRecord host) {
  for (int step = 0; host.user == UserId{}; ++step) {
    const auto successor = db::lock_hosts(connection, std::array{HostId{host.sequence}});
    if (successor.empty() || step == longest_merge_chain) return std::nullopt;
    host = successor.begin()->second;
  }
  return host;
}

std::optional<HostRecord> host_named(const auto& hosts, const RequestContext& call) {
  const auto found = hosts.find(call.request.host_id);
  return found == hosts.end() ? std::nullopt : std::optional(found->second);
}

// A host that is new has no id yet.
std::pair<HostRecord, Match> find_host(db::Connection& connection, const RequestContext& call,
                                       const UserRecord& user, std::optional<HostRecord> named,
                                       TimePoint now, db::Locking locking) {
  const Request& request = call.request;
  if (named && named->user == UserId{}) {
    named = follow_merges(connection, *named);
    if (named && named->user == user.id) return {*named, Match::merged};
  } else if (named && policy::may_continue_as(*named, user.id, request)) {
    return {*named, Match::id};
  }

  if (!db::lock_user(connection, user.id, locking)) throw LockedOut({&call});
  // A request that names somebody's live host was copied from it, cross-project id and all.
  if (const std::string cpid = stored_cpid(request, user); !named && !cpid.empty()) {
    const auto host = db::lock_host_with_cpid(connection, user.id, cpid);
    if (host && policy::is_same_computer(*host, request.host)) return {*host, Match::cpid};
  }
  if (policy::may_match_by_description(request) &&
      !call.project->options.scheduling.users_not_searched.contains(number(user.id))) {
    if (const auto host = db::lock_host_like(connection, user.id, request.host)) {
      return {*host, Match::description};
    }
  }
  return {{.user = user.id, .created = now, .venue = user.venue}, Match::created};
}

}  // namespace

std::string weak_key(const UserRecord& user) {
  return fmt::format("{}_{}", number(user.id), md5_hex(user.authenticator + user.password_hash));
}

std::string stored_cpid(const Request& request, const UserRecord& user) {
  return request.host.cpid.empty() ? "" : md5_hex(request.host.cpid + user.email);
}

Identities identify(db::Connection& connection, std::span<RequestContext* const> calls,
                    TimePoint now, db::Locking locking) {
  const std::vector<UserRecord> users = load_users(connection, calls);
  Identities identities;
  std::vector<HostId> ids;
  for (const RequestContext* call : calls) {
    identities.push_back(authenticate(call->request.authenticator, users));
    if (identities.back() && call->request.host_id != HostId{})
      ids.push_back(call->request.host_id);
  }

  const auto hosts = db::lock_hosts(connection, ids, locking);
  if (locking == db::Locking::skip) {
    std::erase_if(ids, [&](HostId id) { return hosts.contains(id); });
    const std::vector<HostId> skipped = db::existing_ids(connection, "host", ids);
    std::vector<const RequestContext*> theirs;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (identities[i] && std::ranges::count(skipped, calls[i]->request.host_id) > 0)
        theirs.push_back(calls[i]);
    }
    if (!theirs.empty()) throw LockedOut(std::move(theirs));
  }
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::optional<Identity>& identity = identities[i];
    if (!identity) continue;
    std::tie(identity->host, identity->match) = find_host(
        connection, *calls[i], identity->user, host_named(hosts, *calls[i]), now, locking);
    if (identity->match != Match::created) continue;
    identity->is_one_too_many =
        !project::admit_host(connection, calls[i]->project->options.scheduling.account_limits,
                             calls[i]->peer_address, identity->user, now)
             .admitted;
    if (!identity->is_one_too_many)
      identity->host = db::insert_host(connection, identity->user, now);
  }
  return identities;
}

std::optional<Identity> recognize(db::Connection& connection, RequestContext& call, UserId user,
                                  TimePoint now) {
  std::optional<Identity> identity;
  if (user == UserId{}) {
    identity = authenticate(call.request.authenticator, load_users(connection, std::array{&call}));
  } else if (const auto users = db::find_users(connection, {}, std::array{user}); !users.empty()) {
    identity = {.user = users.front()};
  }
  if (!identity) return std::nullopt;
  const auto named = host_named(db::lock_hosts(connection, std::array{call.request.host_id}), call);
  if (named && named->user == identity->user.id) {
    identity->host = *named;
  } else {
    std::tie(identity->host, identity->match) =
        find_host(connection, call, identity->user, named, now, db::Locking::wait);
  }
  return identity;
}

}  // namespace allot::rpc
