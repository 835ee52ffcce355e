#include "batches/explanation.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "batches/commands.h"
#include "batches/names.h"
#include "batches/overview.h"
#include "db/allot/backlog.h"
#include "project/files/disk.h"
#include "project/jobs/quorum_outlook.h"
#include "stack/services.h"

namespace allot::batches {

std::string text_of(const std::vector<Holdup>& holdups) {
  std::vector<std::string> lines;
  for (const Holdup& holdup : holdups) {
    lines.push_back(fmt::format("{}{} {}: {}", jobs_counted(holdup.jobs),
                                holdup.jobs == 1 ? "," : ", such as", printable(holdup.example),
                                holdup.why));
    if (!holdup.cure.empty()) lines.push_back("  " + holdup.cure);
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::vector<std::string> hindrances_of(cli::Session& session, const db::Batch& batch) {
  std::vector<std::string> found;
  if (const auto stopped = stack::stopped_servers(session.project); !stopped.empty())
    found.push_back(fmt::format("Not running: {}. Run `allot up`.", fmt::join(stopped, ", ")));
  if (fs::exists(session.project.directory / "stop_daemons"))
    found.emplace_back("No job can end while the project has the file stop_daemons.");
  if (const auto held = db::postponed_jobs(session.connection, batch.id); held.jobs > 0)
    found.push_back("Postponed: " + held.example);
  if (auto obstacle = project::quorum_obstacle(session.connection, session.project, batch.id))
    found.push_back(std::move(*obstacle));
  if (project::is_short_of_space(session.project))
    found.push_back(project::shortage_text(session.project));
  return found;
}

void explain(const Context& context, const std::string& batch, std::size_t hosts_tried) {
  cli::Session session(context);
  const db::Batch found = batch_named(session.connection, batch);
  const db::BatchOverview at = overview_of(session, found);
  const std::vector<Holdup> holdups =
      diagnose::holdups_of(session.connection, session.project, found, {hosts_tried});
  cli::Json json{{"name", found.title()},
                 {"unfinished", at.jobs - at.ended()},
                 {"groups", cli::Json::array()}};
  for (const Holdup& holdup : holdups) {
    json["groups"].push_back(
        {{"reason", holdup.reason},
         {"jobs", holdup.jobs},
         {"example", holdup.example},
         {"host", holdup.host != HostId{} ? cli::Json(number(holdup.host)) : cli::Json()},
         {"why", holdup.why},
         {"cure", holdup.cure}});
  }
  std::vector<std::string> parts =
      holdups.empty() ? std::vector<std::string>{} : hindrances_of(session, found);
  json["hindrances"] = parts;
  parts.insert(parts.begin(), {fmt::format("{} has {}: {}.", printable(found.title()),
                                           jobs_counted(at.jobs), counts_of(at)),
                               holdups.empty() ? "No job waits." : text_of(holdups)});
  print(context, json, fmt::to_string(fmt::join(parts, "\n\n")));
}

}  // namespace allot::batches
