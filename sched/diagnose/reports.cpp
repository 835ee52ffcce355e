#include "diagnose/reports.h"

#include "base/clock.h"
#include "db/batches/overview.h"
#include "db/core/lease.h"
#include "db/reports/stored_reports.h"
#include "db/stock/catalog.h"
#include "diagnose/findings/examination.h"
#include "diagnose/versions.h"

namespace allot::diagnose {
namespace {

using Packed = nlohmann::json;

struct Report {
  std::string_view name;
  Seconds period;
  double rest;  // It is renewed no sooner than after so many times its cost.
  Packed (*make)(db::Connection&, const config::Project&);

  // The background work keeps it below 1, so a reader renews it only if none runs.
  [[nodiscard]] double staleness(const db::StoredReport& stored) const {
    const Seconds age = current_time() - stored.time;
    return std::chrono::abs(age) / std::max(period, rest * stored.cost);
  }
};

Packed take_census(db::Connection& connection, const config::Project& project) {
  constexpr std::size_t most_batches = 10;
  const TimePoint now = current_time();
  const db::JobCounts jobs = db::count_jobs(connection);
  Packed packed{{"time", number(now)},
                {"jobs", {jobs.waiting, jobs.running, jobs.done, jobs.failed}},
                {"queues", Packed::array()},
                {"batches", Packed::array()}};
  for (const auto& [app, it] : db::queue_depths(connection))
    packed["queues"].push_back({number(app), it.app, it.deprecated, it.unsent, it.in_progress});
  for (const db::Batch& batch : db::newest_batches(connection, most_batches)) {
    const db::BatchOverview at =
        db::batch_overview(connection, batch.id, project.options.life_cycle, now);
    packed["batches"].push_back(
        {batch.id, batch.name, at.jobs, at.done, at.failed, at.cancelled, at.pause.has_value()});
  }
  return packed;
}

Census unpack_census(const Packed& packed) {
  const Packed& jobs = packed.at("jobs");
  Census census{later(TimePoint{}, Seconds{packed.at("time").get<double>()}),
                {jobs.at(0), jobs.at(1), jobs.at(2), jobs.at(3)}};
  for (const Packed& it : packed.at("queues"))
    census.queues[it.at(0).get<AppId>()] = {it.at(1), it.at(2), it.at(3), it.at(4)};
  for (const Packed& it : packed.at("batches"))
    census.batches.push_back(
        {{it.at(0), it.at(1)}, {it.at(2), it.at(3), it.at(4), it.at(5)}, it.at(6)});
  return census;
}

constexpr Report findings_report{"findings", survey_period, 20,
                                 [](db::Connection& connection, const config::Project& project) {
                                   return pack(survey(connection, project));
                                 }};
constexpr Report census_report{"census", Seconds{30}, 100, take_census};

constexpr Report versions_report{
    "versions", Seconds{30}, 100, [](db::Connection& connection, const config::Project&) {
      return measure_versions(connection, db::load_catalog(connection));
    }};

Packed make_and_store(const Report& report, db::Connection& connection,
                      const config::Project& project) {
  const TimePoint now = current_time();
  const auto start = std::chrono::steady_clock::now();
  Packed packed = report.make(connection, project);
  try {
    db::store_report(connection, report.name,
                     {now, std::chrono::steady_clock::now() - start,
                      packed.dump(-1, ' ', false, Packed::error_handler_t::replace)});
  } catch (const db::Error& error) {
    if (error.is_outage()) throw;  // Why else it cannot write is among the findings.
  }
  return packed;
}

Packed read_report(const Report& report, db::Connection& connection, const config::Project& project,
                   Age age) {
  if (age == Age::fresh && db::is_small_project(connection))
    return make_and_store(report, connection, project);
  const auto stored = db::stored_report(connection, report.name);
  if (stored && report.staleness(*stored) < 2) return Packed::parse(stored->body);
  const db::Lease lease(connection, fmt::format("report_{}", report.name));
  return lease || !stored ? make_and_store(report, connection, project)
                          : Packed::parse(stored->body);
}

void renew_report(const Report& report, db::Connection& connection,
                  const config::Project& project) {
  const auto stored = db::stored_report(connection, report.name);
  if (stored && report.staleness(*stored) < 0.85) return;
  const db::Lease lease(connection, fmt::format("report_{}", report.name));
  if (lease) make_and_store(report, connection, project);
}

}  // namespace

Findings surveyed_findings(db::Connection& connection, const config::Project& project, Age age) {
  return unpack_findings(read_report(findings_report, connection, project, age));
}

Census census_of(db::Connection& connection, const config::Project& project, Age age) {
  return unpack_census(read_report(census_report, connection, project, age));
}

nlohmann::json measured_versions(db::Connection& connection, const config::Project& project,
                                 Age age) {
  return read_report(versions_report, connection, project, age);
}

void renew_versions(db::Connection& connection, const config::Project& project) {
  renew_report(versions_report, connection, project);
}

void renew_findings(db::Connection& connection, const config::Project& project) {
  renew_report(findings_report, connection, project);
}

void renew_census(db::Connection& connection, const config::Project& project) {
  renew_report(census_report, connection, project);
}

}  // namespace allot::diagnose
