// How each version is faring beside its predecessor, for `allot version list` and the status page.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "db/core/connection.h"
#include "model/catalog.h"

namespace allot::diagnose {

// An object of figures for each version, under its id. It reads a sample of each app's hosts.
[[nodiscard]] nlohmann::json measure_versions(db::Connection& connection, const Catalog& catalog);

struct VersionLine {
  const App* app = nullptr;
  const AppVersion* version = nullptr;
  const AppVersion* predecessor = nullptr;
  nlohmann::json figures;  // A rate or a speed that is unknown is null.

  // Of the hosts, those that get it now. Nothing is left of one that has been replaced.
  [[nodiscard]] double share() const;
  [[nodiscard]] std::string_view state() const;

  // For people: "5%", "1.2% of 340", "3.1 GFLOPS (1.08×)".
  [[nodiscard]] std::string share_text() const;
  [[nodiscard]] std::string errors_text() const;
  [[nodiscard]] std::string invalid_text() const;
  [[nodiscard]] std::string speed_text() const;
};

// By app, platform and plan class, and then the newest first. Unless `all` are wanted, they are the
// versions in use, the newest of each series, and the predecessors of those.
[[nodiscard]] std::vector<VersionLine> version_lines(const Catalog& catalog,
                                                     const nlohmann::json& measured, bool all);

}  // namespace allot::diagnose
