#include "project/batches/finishing.h"

#include <algorithm>

#include "db/batches/outlooks.h"
#include "db/batches/pauses.h"
#include "db/stock/life_cycle.h"
#include "policy/batches/foresight.h"
#include "policy/lifecycle/transition.h"
#include "project/results/templates.h"

namespace allot::project {
namespace {

constexpr std::size_t most_backups_at_once = 500;

// A look reads all the batch's results, so a large batch gets fewer.
constexpr double jobs_per_second_of_rest = 5000;
constexpr Seconds rest_of_an_idle_batch{30};

// The job may have changed since it was looked at.
bool still_needs_backup(const Workunit& workunit, HostId straggler) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(workunit.results, holds); };
  return !workunit.has_canonical_result() && workunit.error_mask == 0 &&
         !any([](const Result& result) { return result.state <= ServerState::unsent; }) &&
         any([&](const Result& result) {
           return result.state == ServerState::in_progress && result.host == straggler;
         });
}

// The workunit's target stays as it is. So the transitioner, ours or the stock one, adds nothing
// more, and nobody takes the backup for a second opinion.
std::vector<AddedBackup> add_backups(db::Connection& connection, const config::Project& project,
                                     std::span<const Backup> wanted) {
  std::map<WorkunitId, Backup> by_job;
  std::vector<WorkunitId> ids;
  for (const Backup& backup : wanted) by_job[ids.emplace_back(backup.job)] = backup;

  db::Transaction transaction(connection);
  const std::vector<Workunit> before = db::lock_workunits(connection, ids);
  std::vector<Workunit> after = before;
  std::vector<AddedBackup> added;
  ResultWriter writer(project);
  std::map<std::string, OutputTemplate> templates;
  ids.clear();
  for (Workunit& workunit : after) {
    const Backup& backup = by_job.at(workunit.id);
    if (!still_needs_backup(workunit, backup.host)) continue;
    policy::add_results(workunit, 1, workunit.priority);
    Result& result = workunit.results.back();
    const std::string& file = workunit.output_template;
    result.xml = writer.write(templates.try_emplace(file, project.directory / file).first->second,
                              result.name);
    added.push_back({backup, workunit.name});
    ids.push_back(workunit.id);
  }
  db::store_workunits(connection, before, after);
  db::make_room_for_backups(connection, ids);
  transaction.commit();
  return added;
}

}  // namespace

std::vector<Backup> renew_outlook(db::Connection& connection, const config::Project& project,
                                  int batch, TimePoint now) {
  if (!project.options.scheduling.finish_batches || batch == 0) return {};
  const std::optional<BatchView> view =
      db::reason_for_pause(connection, batch)
          ? std::nullopt
          : db::batch_view(connection, batch, db::fleet_size(connection, now));
  if (!view) {
    db::store_outlook(connection, batch, std::nullopt, later(now, rest_of_an_idle_batch));
    return {};
  }
  policy::Foresight foresight = policy::foresee(*view, project.options.next_rpc_delay, now);
  db::store_outlook(connection, batch, foresight.outlook,
                    later(now, Seconds{view->size / jobs_per_second_of_rest}));
  return std::move(foresight.backups);
}

std::vector<AddedBackup> look_after(db::Connection& connection, const config::Project& project,
                                    int batch, TimePoint now) {
  const std::vector<Backup> wanted = renew_outlook(connection, project, batch, now);
  // A task that a reservation has suspended is late on purpose.
  if (wanted.empty() || project.reservations) return {};
  return add_backups(connection, project,
                     std::span(wanted).first(std::min(wanted.size(), most_backups_at_once)));
}

}  // namespace allot::project
