#include "inquiry/check.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/ranges.h>

#include "base/format.h"
#include "base/text.h"
#include "diagnose/findings/examination.h"
#include "inquiry/commands.h"
#include "stack/services.h"

namespace allot::inquiry {

using diagnose::Finding;
using diagnose::Findings;

Findings findings_of(const cli::Context& context, const fs::path& candidate) {
  auto [project, findings] = diagnose::examine_files(cli::existing_project(context), candidate);
  if (project) {
    bool database_answers = true;
    try {
      db::Connection connection(project->options.database, Seconds{60});
      std::ranges::move(candidate.empty() ? diagnose::survey(connection, *project)
                                          : diagnose::examine_setup(connection, *project),
                        std::back_inserter(findings));
    } catch (const db::Error& error) {
      database_answers = !error.is_outage();
      findings.push_back(diagnose::unreachable_database(*project, error.what()));
    }
    // If its database answers though `allot up` has not started that, it is run in some other way.
    const auto stopped = stack::stopped_servers(*project);
    const bool is_run_otherwise = database_answers && std::ranges::count(stopped, "mariadb") > 0;
    if (!stopped.empty() && !is_run_otherwise && candidate.empty()) {
      findings.push_back({diagnose::Kind::server_stopped, "servers", 0,
                          fmt::format("Not running: {}", fmt::join(stopped, ", "))});
    }
  }
  diagnose::put_in_order(findings);
  for (Finding& finding : findings) {
    if (finding.file == "config.xml" && !candidate.empty()) finding.file = candidate;
  }
  return findings;
}

cli::Json json_of(const Findings& findings) {
  cli::Json list = cli::Json::array();
  for (const Finding& it : findings) {
    list.push_back({{"name", it.name()},
                    {"file", it.file},
                    {"line", it.line},
                    {"severity", it.severity_name()},
                    {"message", it.message},
                    {"cure", it.cure()}});
  }
  return list;
}

// A cure that several share stands once, after the last of them.
std::string text_of(const Findings& findings) {
  std::vector<std::string> lines;
  for (auto it = findings.begin(); it != findings.end(); ++it) {
    lines.push_back(printable(
        fmt::format("{}: {}{}", it->place(), it->is_error() ? "" : "warning: ", it->message)));
    if (it + 1 == findings.end() || (it + 1)->cure() != it->cure())
      lines.push_back("  " + printable(std::string(it->cure())));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

void check(const cli::Context& context, const fs::path& candidate) {
  const Findings findings = findings_of(context, candidate);
  cli::print(context, {{"findings", json_of(findings)}},
             findings.empty() ? "No faults found." : text_of(findings));
  std::fflush(stdout);
  if (const auto errors = std::ranges::count_if(findings, &Finding::is_error); errors > 0)
    throw std::runtime_error("found " + counted(static_cast<double>(errors), "error"));
}

}  // namespace allot::inquiry
