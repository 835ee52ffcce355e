#include "base/clock.h"
#include "base/text.h"
#include "db/allot/backlog.h"
#include "db/batches/batches.h"
#include "db/batches/overview.h"
#include "db/stock/admin.h"
#include "diagnose/findings/examination.h"
#include "inquiry/check.h"
#include "inquiry/commands.h"
#include "project/files/disk.h"
#include "stack/services.h"

namespace allot::inquiry {
namespace {

using cli::Json;

void describe_batches(cli::Session& session, Json& json, std::string& text) {
  constexpr std::string_view row = "{:<24} {:>10} {:>12} {:>10} {:>10}{}\n";
  db::Connection& connection = session.connection;
  Json& batches = json["batches"] = Json::array();
  for (const db::Batch& batch : db::newest_batches(connection, 10)) {
    if (batches.empty())
      text += '\n' + fmt::format(row, "batch", "jobs", "done", "failed", "cancelled", "");
    const db::BatchOverview at = db::batch_overview(
        connection, batch.id, session.project.options.life_cycle, current_time());
    text += fmt::format(row, printable(batch.title()), at.jobs, at.done, at.failed, at.cancelled,
                        at.pause ? "  paused" : "");
    batches.push_back({{"name", batch.title()},
                       {"jobs", at.jobs},
                       {"done", at.done},
                       {"failed", at.failed},
                       {"cancelled", at.cancelled},
                       {"paused", at.pause.has_value()}});
  }
  json["postponed"] = db::postponed_jobs(connection).jobs;
}

}  // namespace

void status(const cli::Context& context) {
  const diagnose::Findings findings = findings_of(context);
  const auto project = diagnose::examine_files(cli::existing_project(context)).project;
  if (!project || diagnose::lacks_its_database(findings)) {
    cli::print(context, {{"findings", json_of(findings)}}, text_of(findings));
    std::fflush(stdout);
    throw std::runtime_error("nothing can be counted until that is mended");
  }
  cli::Session session(*project);
  const auto hosts = db::count_hosts(session.connection, TimePoint{});
  const auto active = db::count_hosts(session.connection, later(current_time(), -one_day));

  constexpr std::string_view row = "{:<24} {:>10} {:>12} {:>10} {:>10}\n";
  std::string text = fmt::format(row, "app", "unsent", "in progress", "succeeded", "failed");
  Json apps = Json::array();
  for (const db::AppProgress& app : db::progress_by_app(session.connection)) {
    text += fmt::format(row, app.app, app.unsent, app.in_progress, app.succeeded, app.failed);
    apps.push_back({{"name", app.app},
                    {"unsent", app.unsent},
                    {"in_progress", app.in_progress},
                    {"succeeded", app.succeeded},
                    {"failed", app.failed}});
  }
  const std::vector<std::string> stopped = stack::stopped_servers(session.project);
  Json json{{"apps", apps},
            {"hosts", hosts},
            {"hosts_last_day", active},
            {"running", stack::running_services(session.project.directory)},
            {"stopped", stopped}};
  describe_batches(session, json, text);
  text += fmt::format("\nHosts: {}, of which {} called in the last day.", hosts, active);
  json["short_of_space"] = project::is_short_of_space(session.project);
  json["findings"] = json_of(findings);
  text += "\n\n" + (findings.empty() ? "No faults found." : text_of(findings));
  print(context, json, text);
}

}  // namespace allot::inquiry
