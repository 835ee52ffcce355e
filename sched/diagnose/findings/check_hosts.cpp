#include "base/format.h"
#include "db/batches/job_records.h"
#include "db/core/schema.h"
#include "db/reports/history.h"
#include "db/stock/admin.h"
#include "diagnose/findings/checks.h"
#include "diagnose/hosts.h"
#include "project/batches/causes.h"

namespace allot::diagnose {
namespace {

constexpr std::size_t hosts_per_look = 200;
constexpr std::size_t most_suspects = 100;

// Among more hosts than this, some are always failing and many are always off.
constexpr std::int64_t small_fleet = 100;
constexpr double usual_share_failing = 0.05;
constexpr double usual_share_silent = 0.5;

// Those that are listed already are looked at again, so that they leave the list at once.
void renew_ailments(const Scene& scene, std::set<HostId> suspects) {
  db::Connection& connection = scene.connection;
  suspects.merge(db::hosts_with_failures(connection, later(scene.now, Seconds{-60})));
  while (suspects.size() > most_suspects) suspects.erase(suspects.begin());
  for (const db::HostSearch& listed : {db::HostSearch{.failing = Failing::dealt_with, .most = 25},
                                       db::HostSearch{.silent = true, .most = 25}}) {
    for (const db::HostLine& host : db::find_hosts(connection, listed)) suspects.insert(host.id);
  }
  constexpr std::string_view cursor = "hosts_looked_at_up_to";
  const HostId from{static_cast<std::int64_t>(db::read_state(connection, cursor))};
  std::vector<db::HostLine> hosts =
      db::find_hosts(connection, {.after = from, .most = hosts_per_look});
  const HostId to = hosts.size() == hosts_per_look ? hosts.back().id : HostId{};
  if (to != from) db::write_state(connection, cursor, static_cast<double>(number(to)));
  for (const db::HostLine& host : hosts) suspects.erase(host.id);
  std::ranges::move(db::find_hosts(connection, {.ids = suspects}), std::back_inserter(hosts));

  std::map<HostId, db::Ailment> ailments;
  for (const HostState& host :
       states_of(connection, scene.project, scene.catalog, std::move(hosts))) {
    const bool is_dealt_with = host.blocked || host.drained;
    ailments[host.id] = {is_dealt_with ? std::min(host.failing, Failing::dealt_with) : host.failing,
                         host.silent};
  }
  db::store_ailments(connection, ailments);
}

struct Crowd {
  std::string subject;  // "3 hosts, such as host 7 (name),"
  HostState example;
};

std::optional<Crowd> crowd_of(const Scene& scene, db::HostSearch search, double usual_share) {
  const std::int64_t count = db::count_hosts(scene.connection, search);
  if (count == 0) return std::nullopt;
  const std::int64_t fleet = db::count_hosts(scene.connection, later(scene.now, -7 * one_day));
  if (fleet > small_fleet && static_cast<double>(count) < usual_share * static_cast<double>(fleet))
    return std::nullopt;
  search.most = 1;
  const auto first = states_of(scene.connection, scene.project, scene.catalog,
                               db::find_hosts(scene.connection, search));
  if (first.empty()) return std::nullopt;
  const std::string name = fmt::format("host {} ({})", number(first[0].id), first[0].name);
  return Crowd{count == 1 ? name
                          : fmt::format("{}, such as {},",
                                        counted(static_cast<double>(count), "host"), name),
               first[0]};
}

}  // namespace

void check_hosts(const Scene& scene, std::set<HostId> suspects, Findings& findings) {
  renew_ailments(scene, std::move(suspects));
  const TimePoint yesterday = later(scene.now, -one_day);
  const auto add = [&](Kind kind, std::string message, std::string page) {
    findings.push_back(
        {kind, "hosts", 0, std::move(message), Severity::warning, "", std::move(page)});
  };
  if (const auto crowd = crowd_of(scene, {.failing = Failing::yes, .seen_since = yesterday},
                                  usual_share_failing)) {
    add(Kind::hosts_failing,
        fmt::format(
            "the last five results of {} were errors or invalid. In its latest, {}", crowd->subject,
            project::cause_of(db::attempt_with_id(scene.connection, crowd->example.last_failure))),
        "hosts=failing");
  }
  if (const auto crowd = crowd_of(scene, {.silent = true}, usual_share_silent)) {
    add(Kind::hosts_silent,
        fmt::format("{} should have called long ago. It holds {}, and was last seen {} ago",
                    crowd->subject,
                    counted(static_cast<double>(crowd->example.in_progress), "task"),
                    short_time(scene.now - crowd->example.last_contact)),
        "hosts=silent");
  }
  if (const auto crowd =
          crowd_of(scene, {.ids = db::hosts_with_stale_keys(scene.connection, yesterday)},
                   usual_share_failing)) {
    add(Kind::hosts_refused,
        fmt::format("the account key of {} is refused, as after a change of password",
                    crowd->subject),
        "hosts=&reason=unknown_key");
  }
}

}  // namespace allot::diagnose
