#include <algorithm>
#include <stdexcept>
#include <tuple>

#include "base/format.h"
#include "base/text.h"
#include "cli/output.h"
#include "config/plan_class_spec.h"
#include "db/core/schema.h"
#include "diagnose/commands.h"
#include "diagnose/findings.h"
#include "project/catalog.h"
#include "project/files/disk.h"

namespace allot::diagnose {
namespace {

// The reading fails for want of the public key, which check_keys() reports.
config::Project read_without_key(const fs::path& directory) {
  config::Project project{directory};
  project.options = config::read_config(read_file(directory / "config.xml"), project.faults);
  if (const fs::path path = directory / "config_aux.xml"; fs::exists(path))
    config::read_config_aux(read_file(path), project.options.scheduling, project.faults);
  if (const fs::path path = directory / "plan_class_spec.xml"; fs::exists(path))
    project.plan_classes = config::read_plan_classes(read_file(path), project.faults);
  project.aux = config::read_aux_config(directory, project.faults);
  return project;
}

config::Project read_for_checking(const fs::path& directory) {
  try {
    return config::load_project(directory);
  } catch (const std::system_error&) {
    return read_without_key(directory);
  }
}

void check_database(const config::Project& project, Findings& findings) {
  try {
    db::Connection connection = cli::connect(project);
    check_tables(connection, findings);
    (void)db::has_host_misc(connection);  // So that a wrong db_name gets no tables of ours.
    db::migrate(connection);
    config::Faults faults;
    const Catalog catalog = project::read_catalog(connection, project, faults);
    for (const config::Fault& fault : faults)
      findings.push_back({fault.file, fault.line, fault.message});
    check_app_names(project, catalog, findings);
    check_queues(connection, catalog, findings);
    check_classes(connection, project, catalog, findings);
  } catch (const std::runtime_error& error) {
    findings.push_back({"database", 0, error.what()});
  }
}

Findings examine(const fs::path& directory) {
  Findings findings;
  const auto add = [&](const config::Fault& fault) {
    findings.push_back({fault.file, fault.line, fault.message});
  };
  try {
    const config::Project project = read_for_checking(directory);
    std::ranges::for_each(project.faults, add);
    for (const config::Fault& doubt :
         project.reservations ? project.reservations->doubts : config::Faults{})
      findings.push_back({doubt.file, doubt.line, doubt.message, Severity::warning});
    check_options(project, findings);
    check_keys(project, findings);
    if (project::is_short_of_space(project))
      findings.push_back({project.options.upload_dir, 0, project::shortage_text(project)});
    check_class_names(project, findings);
    check_database(project, findings);
  } catch (const config::Unusable& error) {
    add(error.fault());
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.file == "database", finding.file, finding.line);
  });
  return findings;
}

}  // namespace

void check(const cli::Context& context) {
  const Findings findings = examine(cli::existing_project(context));
  std::vector<std::string> lines;
  cli::Json list = cli::Json::array();
  for (const auto& [file, line, message, severity] : findings) {
    const bool warning = severity == Severity::warning;
    lines.push_back(
        printable(fmt::format("{}{}: {}{}", file, line > 0 ? fmt::format(":{}", line) : "",
                              warning ? "warning: " : "", message)));
    list.push_back({{"file", file},
                    {"line", line},
                    {"severity", warning ? "warning" : "error"},
                    {"message", message}});
  }
  if (lines.empty()) lines.emplace_back("No faults found.");
  cli::print(context, {{"findings", list}}, fmt::format("{}", fmt::join(lines, "\n")));
  std::fflush(stdout);

  const auto errors = std::ranges::count(findings, Severity::error, &Finding::severity);
  if (errors > 0)
    throw std::runtime_error("found " + counted(static_cast<double>(errors), "error"));
}

}  // namespace allot::diagnose
