#include "diagnose/versions.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/format.h"
#include "db/reports/track_records.h"
#include "policy/rollouts/figures.h"
#include "policy/rollouts/shares.h"
#include "project/apps/rollouts.h"

namespace allot::diagnose {
namespace {

nlohmann::json ratio_or_null(double part, double whole) {
  return whole > 0 ? nlohmann::json(part / whole) : nlohmann::json();
}

nlohmann::json unless_zero(double figure) { return ratio_or_null(figure, figure > 0 ? 1 : 0); }

nlohmann::json pack_figures(std::int64_t hosts, const policy::VersionFigures& it,
                            double relative_speed) {
  return {{"hosts", hosts},
          {"finished", static_cast<std::int64_t>(it.finished)},
          {"checked", static_cast<std::int64_t>(it.checked)},
          {"error_rate", ratio_or_null(it.errors, it.finished)},
          {"invalid_rate", ratio_or_null(it.invalid, it.checked)},
          {"gflops", unless_zero(it.speed.value / 1e9)},
          {"relative_speed", unless_zero(relative_speed)}};
}

std::string rate_text(const nlohmann::json& rate, const nlohmann::json& among) {
  return rate.is_null() ? "-"
                        : fmt::format("{:.3g}% of {}", std::round(1000 * rate.get<double>()) / 10,
                                      short_count(among.get<double>()));
}

bool has_successor(const AppVersion& version, const App& app) {
  return std::ranges::any_of(app.versions, [&](const AppVersion& other) {
    return other.number > version.number && other.is_in_series_of(version);
  });
}

}  // namespace

nlohmann::json measure_versions(db::Connection& connection, const Catalog& catalog) {
  nlohmann::json measured = nlohmann::json::object();
  auto hosts = db::hosts_by_version(connection);
  for (const auto& [id, app] : catalog.apps) {
    const std::vector<TrackRecord> records = project::sample_track_records(connection, app);
    for (const AppVersion& version : app.versions) {
      const AppVersion* earlier = policy::predecessor_of(version, app);
      measured[std::to_string(number(version.id))] = pack_figures(
          hosts[version.id], policy::figures_of(version.id, records),
          earlier != nullptr ? policy::relative_speed(version.id, earlier->id, records) : 0);
    }
  }
  return measured;
}

double VersionLine::share() const {
  double share = version->current ? version->rollout.share_in_force() : 0;
  for (const AppVersion& other : app->versions) {
    if (other.current && !other.beta && other.number > version->number &&
        other.is_in_series_of(*version)) {
      share *= (Rollout::whole - other.rollout.share_in_force()) / Rollout::whole;
    }
  }
  return std::round(share * 1000) / 1000;
}

std::string_view VersionLine::state() const {
  if (version->deprecated) return version->recalled ? "recalled" : "deprecated";
  if (!version->current) return "replaced";
  if (version->rollout.is_halted()) return "halted";
  if (version->rollout.is_partial()) return version->rollout.automatic ? "growing" : "staged";
  return version->beta ? "beta" : "released";
}

std::string VersionLine::share_text() const { return fmt::format("{:g}%", share()); }

std::string VersionLine::errors_text() const {
  return rate_text(figures.at("error_rate"), figures.at("finished"));
}

std::string VersionLine::invalid_text() const {
  return rate_text(figures.at("invalid_rate"), figures.at("checked"));
}

std::string VersionLine::speed_text() const {
  const nlohmann::json& speed = figures.at("gflops");
  const nlohmann::json& ratio = figures.at("relative_speed");
  if (speed.is_null()) return "-";
  return fmt::format("{:.{}f} GFLOPS{}", speed.get<double>(), speed < 100 ? 2 : 0,
                     ratio.is_null() ? "" : fmt::format(" ({:.2f}x)", ratio.get<double>()));
}

std::vector<VersionLine> version_lines(const Catalog& catalog, const nlohmann::json& measured,
                                       bool all) {
  std::vector<VersionLine> lines;
  std::set<const AppVersion*> wanted;
  for (const auto& [id, app] : catalog.apps) {
    for (const AppVersion& version : app.versions) {
      const AppVersion* earlier = policy::predecessor_of(version, app);
      lines.push_back({&app, &version, earlier,
                       measured.value(std::to_string(number(version.id)), pack_figures(0, {}, 0))});
      if (all || version.current || !has_successor(version, app))
        wanted.insert({&version, earlier});
    }
  }
  std::erase_if(lines, [&](const VersionLine& line) { return !wanted.contains(line.version); });
  std::ranges::sort(lines, {}, [](const VersionLine& line) {
    return std::tuple(line.app->name, line.version->platform, line.version->plan_class,
                      -line.version->number);
  });
  return lines;
}

}  // namespace allot::diagnose
