#include <algorithm>
#include <map>
#include <stdexcept>

#include "base/format.h"
#include "base/text.h"
#include "cli/output.h"
#include "db/allot/queue.h"
#include "db/reports/inspection.h"
#include "db/stock/results.h"
#include "db/stock/sendable_row.h"
#include "diagnose/trials/offers.h"
#include "diagnose/trials/trial.h"
#include "inquiry/commands.h"
#include "inquiry/table.h"
#include "observe/messages/wording.h"
#include "project/batches/causes.h"
#include "project/catalog.h"
#include "wire/request.h"

namespace allot::inquiry {
namespace {

std::string result_state(const db::ResultState& copy) {
  switch (copy.state) {
    case ServerState::inactive:
      return "inactive";
    case ServerState::unsent:
      return "unsent";
    case ServerState::in_progress:
      return copy.suspended ? "suspended" : "in progress";
    default:
      return copy.outcome == Outcome::success ? "succeeded" : "over, without success";
  }
}

// What keeps it from being offered to any host. Empty if nothing does.
std::string obstacle(db::Connection& connection, const db::JobState& job, const Catalog& catalog,
                     const Settings& settings) {
  const db::JobRecord record = db::job_record(connection, job.id).value_or(db::JobRecord{});
  const auto has = [&](ServerState state) {
    return std::ranges::count(job.copies, state, &db::ResultState::state) > 0;
  };
  if ((record.error_mask & failure::cancelled) != 0) return "It was cancelled.";
  if (record.error_mask != 0)
    return fmt::format("It has failed: {}. See `allot logs {}`.", project::reason_of(record),
                       printable(job.name));
  if (record.is_suspended()) return fmt::format("It is suspended: {}.", project::reason_of(record));
  if (job.assigned) {
    return settings.targeted_jobs || settings.broadcast_jobs
               ? "It is assigned, so a copy is made only when a host that it is aimed at calls."
               : "It is assigned, and enable_assignment is off.";
  }
  if (!has(ServerState::unsent)) {
    if (job.has_canonical_result) return "It is finished.";
    if (has(ServerState::inactive)) return "It is held back, as the jobs of a paused batch are.";
    if (has(ServerState::in_progress)) return "All its copies have gone out.";
    return "It has no unsent copy. Copies are made by the transitioner, or by allot_life_cycle.";
  }
  const App* app = catalog.app(job.app);
  if (app == nullptr) return "Its app is deprecated.";
  if (settings.dont_send_jobs) return "dont_send_jobs is on.";
  return "";
}

std::string prospects(const diagnose::Answers& answers, std::int64_t ahead) {
  if (answers.empty()) return "It can be sent, and no host has called lately.";
  const std::string recent = counted(diagnose::hosts_in(answers), "recent host");
  const auto& [reason, most] = diagnose::commonest(answers);
  if (!reason.empty()) {
    return fmt::format("It is waiting for a host: of {}, none would take it{}. {}.", recent,
                       most.will_take_it ? " just now" : "", observe::title_of(reason));
  }
  return fmt::format(
      "It is waiting its turn: of {}, {} would take it, and its app has {} ahead of it.", recent,
      most.hosts, counted(static_cast<double>(ahead), "task"));
}

}  // namespace

void explain_job(const cli::Context& context, const Question& question) {
  cli::Session session(context);
  db::Connection& connection = session.connection;
  const auto state = db::job_state(connection, question.job);
  if (!state) throw std::runtime_error(fmt::format("there is no job {}", question.job));
  const diagnose::Changes changes(question.changes, session.project);
  const Settings& settings = changes.project()->options.scheduling;

  Table copies({"Copy", "State", "Host"});
  cli::Json json{{"id", number(state->id)}, {"name", state->name}, {"copies", cli::Json::array()}};
  for (const db::ResultState& copy : state->copies) {
    const auto host = number(copy.host);
    copies.add({copy.name, result_state(copy), host != 0 ? std::to_string(host) : ""});
    json["copies"].push_back({{"name", copy.name}, {"state", result_state(copy)}, {"host", host}});
  }

  std::string verdict =
      obstacle(connection, *state, project::read_catalog(connection, *changes.project()), settings);
  const std::vector<SendableResult> unsent =
      db::unsent_results(connection, {state->id}, db::queue_rules(connection, settings));
  Table answers({"Hosts", "Such as", "Would get"});
  json["hosts"] = cli::Json::array();
  if (verdict.empty() && !unsent.empty()) {
    const diagnose::Answers found = diagnose::offer_to_hosts(connection, unsent.front(), changes,
                                                             {question.hosts_tried, question.seed});
    for (const auto& [reason, group] : found) {
      answers.add({std::to_string(group.hosts), fmt::format("host {}", number(group.example)),
                   reason.empty() ? "it" : group.outcome});
      json["hosts"].push_back({{"reason", reason},
                               {"count", group.hosts},
                               {"example", number(group.example)},
                               {"outcome", group.outcome}});
    }
    verdict = prospects(found, db::copies_ahead_of(connection, unsent.front()));
  }
  json["verdict"] = verdict;
  std::string text =
      fmt::format("Job {}, {}\n{}\n{}{}", number(state->id), printable(state->name), verdict,
                  answers.text(session.project.reservations
                                   ? "Offered alone to each"
                                   : "Offered alone to each, once it has finished its tasks"),
                  copies.text("Copies"));
  text.pop_back();
  cli::print(context, json, text);
}

}  // namespace allot::inquiry
