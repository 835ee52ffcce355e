#include "web/pages/server_findings.h"

#include "diagnose/findings/examination.h"

namespace allot::web {

diagnose::Findings server_findings(const PageRequest& request,
                                   const std::function<diagnose::Findings()>& survey) {
  using namespace diagnose;
  Findings findings = examine_files(request.project.directory).findings;
  if (const std::string why = request.services.project.retry_login(); !why.empty()) {
    findings.push_back({Kind::database_unreachable, "database", 0,
                        "cannot reach the database: " + why, Severity::error,
                        "Correct its login in config.xml. This server still uses the earlier one, "
                        "and no other can start."});
  }
  try {
    std::ranges::move(survey(), std::back_inserter(findings));
  } catch (const db::Error& error) {
    findings.push_back(unreachable_database(request.project, error.what()));
  }
  put_in_order(findings);
  return findings;
}

}  // namespace allot::web
