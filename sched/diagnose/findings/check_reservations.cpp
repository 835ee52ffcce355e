#include "base/format.h"
#include "config/reservations/calendar.h"
#include "db/allot/nodes.h"
#include "db/reports/inspection.h"
#include "db/stock/accounts.h"
#include "diagnose/findings/checks.h"
#include "policy/reservations/capacity_ledger.h"
#include "project/reservations/bookings.h"

namespace allot::diagnose {
namespace {

constexpr int most_of_a_kind = 10;

void add_unless_many(Finding finding, Findings& findings) {
  if (std::ranges::count(findings, finding.kind, &Finding::kind) < most_of_a_kind)
    findings.push_back(std::move(finding));
}

double cpus_for(const StandingReservation& reservation, const std::map<HostId, int>& cpus) {
  double sum = 0;
  for (const auto& [host, count] : cpus) {
    if (reservation.hosts.empty() || reservation.hosts.contains(host)) sum += count;
  }
  return sum;
}

void check_for_overruns(const Scene& scene, const DedicatedHosts& dedicated_hosts, const Node& node,
                        Findings& findings) {
  const policy::CapacityLedger ledger(dedicated_hosts, node, scene.now);
  for (const Hold& hold : node.holds) {
    if (!hold.covers(scene.now) || hold.held() == 0) continue;
    std::vector<std::string_view> strangers;
    Instances cpus = hold.cpus * (1.0 * hold.held() / hold.tasks);
    for (const Claim& claim : node.claims) {
      if (!claim.is_active() || ledger.admits(hold, claim)) continue;
      strangers.push_back(claim.name);
      cpus += claim.cpus;
    }
    // The host must have listed the task since the window began.
    if (strangers.empty() || node.seen <= hold.start ||
        cpus.value <= node.cpus.value + policy::negligible)
      continue;
    add_unless_many(
        {Kind::reservation_overrun, "hosts", 0,
         fmt::format(
             "the task {} has run into the reservation {} on host {}, which does not admit it",
             strangers.front(), hold.reservation, number(node.host)),
         Severity::warning, "", fmt::format("host={}", number(node.host))},
        findings);
  }
}

}  // namespace

void check_reservations_file(const Scene& scene, Findings& findings) {
  const auto& file = scene.project.reservations;
  if (!file || !file->faults.empty()) return;
  const DedicatedHosts& wanted = file->dedicated_hosts;
  const auto report = [&](int line, std::string message) {
    findings.push_back({Kind::config_fault, config::reservations_file, line, std::move(message)});
  };
  const std::map<HostId, int> cpus = db::cpus_of_hosts(scene.connection, wanted.hosts);
  for (const StandingReservation& reservation : wanted.reservations) {
    const int line = file->reservations.at(reservation.name);
    const double needed = reservation.task_cpus.value * std::max(1, reservation.tasks);
    if (wanted.hosts.empty()) {
      report(line,
             fmt::format("reservation {} can have no host; mark some as dedicated with NODECFG[id]",
                         reservation.name));
    } else if (const double have = cpus_for(reservation, cpus); needed > have) {
      report(line, fmt::format("reservation {} wants {:g} CPUs, and its hosts have {:g}",
                               reservation.name, needed, have));
    }
  }
  std::map<UserId, int> unknown = file->users;
  const auto ids = std::views::keys(unknown);
  for (const UserRecord& user :
       db::find_users(scene.connection, {}, std::vector(ids.begin(), ids.end())))
    unknown.erase(user.id);
  for (const auto& [user, line] : unknown)
    report(line, fmt::format("there is no user {}", number(user)));

  if (const Seconds least = scene.project.options.scheduling.min_sendwork_interval;
      wanted.poll_interval < least) {
    report(file->poll_interval_line,
           fmt::format("RMPOLLINTERVAL is {:g} seconds, and min_sendwork_interval keeps hosts from "
                       "calling more often than every {:g}",
                       wanted.poll_interval.count(), least.count()));
  }
}

void check_reservations(const Scene& scene, Findings& findings) {
  if (!scene.catalog.dedicated_hosts) return;
  const DedicatedHosts& dedicated_hosts = *scene.catalog.dedicated_hosts;
  for (const Node& node : db::load_all_nodes(scene.connection)) {
    if (node.is_live(dedicated_hosts, scene.now)) {
      check_for_overruns(scene, dedicated_hosts, node, findings);
      continue;
    }
    const auto host = db::host_profile(scene.connection, node.host);
    if (!dedicated_hosts.hosts.contains(node.host) || !host || host->drained || host->banned)
      continue;
    add_unless_many({Kind::dedicated_host_silent, "hosts", 0,
                     fmt::format("the dedicated host {} ({}) has not polled for {}",
                                 number(node.host), host->name, short_time(scene.now - node.seen)),
                     Severity::warning, "", fmt::format("host={}", number(node.host))},
                    findings);
  }
  std::set<const StandingReservation*> told;
  for (const project::Booking& booking :
       project::read_bookings(scene.connection, dedicated_hosts, scene.now)) {
    const auto& [reservation, start, end] = booking.occurrence;
    if (!booking.is_partial() || !told.insert(reservation).second) continue;
    add_unless_many(
        {Kind::reservation_partial, config::reservations_file, 0,
         fmt::format(
             "the reservation {} holds {} of the {} that it wants {}", reservation->name,
             booking.held, counted(booking.wanted, "task"),
             start <= scene.now ? "now" : "from " + config::local_time(dedicated_hosts, start)),
         Severity::warning},
        findings);
  }
}

}  // namespace allot::diagnose
