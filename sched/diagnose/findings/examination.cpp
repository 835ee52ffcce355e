#include "diagnose/findings/examination.h"

#include <functional>

#include "base/clock.h"
#include "db/core/schema.h"
#include "db/reports/server_traits.h"
#include "diagnose/findings/checks.h"
#include "project/catalog.h"
#include "project/init.h"

namespace allot::diagnose {
namespace {

void add_faults(const config::Faults& faults, Severity severity, Findings& findings) {
  for (const config::Fault& fault : faults)
    findings.push_back({Kind::config_fault, fault.file, fault.line, fault.message, severity});
}

// One check that fails must not hide what the others find.
void attempt_check(const std::function<void()>& check, Findings& findings) {
  try {
    check();
  } catch (const db::Error& error) {
    if (error.is_outage()) throw;
    if (error.is_conflict() || error.is_lock_timeout()) return;
    if (std::ranges::count(findings, error.what(), &Finding::message) == 0)
      findings.push_back({Kind::database_unfit, "database", 0, error.what()});
  } catch (const std::system_error& error) {
    findings.push_back({Kind::config_fault, "files", 0, error.what(), Severity::warning,
                        "Let the account that runs Allot read it."});
  }
}

using Check = void (*)(const Scene&, Findings&);

Findings examine(db::Connection& connection, const config::Project& project,
                 std::initializer_list<Check> further) {
  Findings findings;
  attempt_check([&] { check_database(connection, findings); }, findings);
  if (has_outage(findings)) return findings;  // So that a wrong db_name gets no tables of ours.

  Catalog catalog;
  config::Faults faults;
  try {
    db::migrate(connection);
    db::probe_writing(connection);
    catalog = project::read_catalog(connection, project, faults);
  } catch (const db::Error& error) {
    if (error.is_outage()) throw;
    findings.push_back({Kind::database_unfit, "database", 0, error.what(), Severity::outage});
    return findings;
  }
  add_faults(faults, Severity::error, findings);
  const Scene scene{connection, project, catalog, current_time()};
  for (const auto& checks :
       {std::initializer_list<Check>{check_app_names, check_classes, check_downloads,
                                     check_scheduler_program, check_reservations_file},
        further}) {
    for (const Check check : checks) attempt_check([&] { check(scene, findings); }, findings);
  }
  return findings;
}

}  // namespace

Examination examine_files(const fs::path& directory, const fs::path& candidate) {
  Examination found;
  Findings& findings = found.findings;
  try {
    config::Project& project = found.project.emplace(config::load_settings(
        directory, read_file(candidate.empty() ? directory / "config.xml" : candidate)));
    add_faults(project.faults, Severity::error, findings);
    if (project.reservations) add_faults(project.reservations->doubts, Severity::warning, findings);
    check_options(project, findings);
    check_class_names(project, findings);
    attempt_check(
        [&] {
          check_keys(project, findings);
          if (fs::exists(project.key_file("code_sign_public"))) config::load_keys(project);
        },
        findings);
    if (candidate.empty()) check_machine(project, findings);
  } catch (const config::Unusable& error) {
    add_faults({error.fault()}, Severity::error, findings);
    findings.back().own_cure =
        "Correct the file. Until then a running server keeps its last good settings, and no other "
        "can start.";
  } catch (const std::exception& error) {
    findings.push_back({Kind::config_fault, "config.xml", 0, error.what()});
  }
  return found;
}

Findings examine_setup(db::Connection& connection, const config::Project& project) {
  return examine(connection, project, {});
}

Findings survey(db::Connection& connection, const config::Project& project) {
  return examine(connection, project,
                 {check_requests, check_queues, check_results, check_rollouts, check_stages,
                  check_reservations});
}

Finding unreachable_database(const config::Project& project, std::string_view why) {
  std::error_code unreadable;
  const bool is_ours = fs::exists(project.directory / project::private_database_folder, unreadable);
  return {Kind::database_unreachable,
          "database",
          0,
          fmt::format("cannot reach the database: {}", why),
          Severity::outage,
          is_ours ? "Start it with `allot up`, or correct its login in config.xml." : ""};
}

}  // namespace allot::diagnose
