#include "observe/log/decision_log.h"

#include <array>
#include <limits>

#include <fmt/ranges.h>

#include "observe/log/lines.h"
#include "observe/messages/messages.h"
#include "observe/messages/wording.h"

namespace allot::observe {
namespace {

using config::LogOptions;

constexpr int warning_level = 2;
constexpr int request_level = 3;

void log_request(const DecisionLog& decision_log, std::string_view address) {
  LogBlock& log = decision_log.log;
  const Answer& answer = decision_log.answer;
  log.add("Request: [USER#{}] [HOST#{}] [IP {}] client {}, {} reports [REQ#{}]", log.user,
          decision_log.host(), address, three_part_version(decision_log.request.client_version),
          decision_log.request.reports.size(), log.request);
  static constexpr std::array matches{"", "continues a host that was merged into it",
                                      "was recognised by its cross-project id",
                                      "was recognised by its description", "is new"};
  if (answer.match == Match::id) return;
  log.add("[HOST#{}] {}{}", decision_log.host(), matches.at(number(answer.match)),
          answer.detached ? "; it lists no tasks, so any that it had are ended" : "");
}

void log_reply(const DecisionLog& decision_log) {
  const std::vector<Excuse> reasons = excuses(decision_log.plan, decision_log.request);
  decision_log.log.add(
      "Sending reply to [HOST#{}]: {} results, delay req {:.2f}{} [REQ#{}]", decision_log.host(),
      decision_log.plan.tasks.size(), decision_log.answer.reply.delay.count(),
      reasons.empty() ? "" : fmt::format(", reason {}", name_of(reasons.front().reason)),
      decision_log.log.request);
}

void log_plan(const DecisionLog& decision_log, const LogOptions& options) {
  const auto tell = [&](bool LogOptions::* topic, void (*lines)(const DecisionLog&)) {
    if (options.has(topic)) lines(decision_log);
  };
  const bool send = options.has(&LogOptions::send);
  tell(&LogOptions::request_details, log_host);
  tell(&LogOptions::prefs, log_preferences);
  tell(&LogOptions::handle_results, log_reports);
  tell(&LogOptions::client_files, log_files);
  tell(&LogOptions::workload, log_workload);
  tell(&LogOptions::send, log_demands);
  tell(&LogOptions::version_select, log_unassessed_versions);
  tell(&LogOptions::version_select, log_versions);
  if (send || options.level >= request_level) log_moves(decision_log);
  tell(&LogOptions::resend, log_resends);
  tell(&LogOptions::assignment, log_assignments);
  if (send || options.send_job)
    log_tasks(decision_log, send, std::numeric_limits<std::size_t>::max());
  tell(&LogOptions::keyword, log_keywords);
  if (options.has(&LogOptions::locality) || options.locality_lite) log_locality(decision_log);
  tell(&LogOptions::deadlines, log_deadlines);
  if (send || options.send_scan) log_skips(decision_log);
  tell(&LogOptions::send, log_fill_ends);
  tell(&LogOptions::quota, log_quotas);
  if (!options.has(&LogOptions::user_messages)) return;
  for (const Message& message : decision_log.answer.reply.messages)
    decision_log.log.add("[user_messages] [HOST#{}] {}", decision_log.host(), message.text);
}

void name_caller(const RequestContext& call, LogBlock& log) {
  log.request = request_id(call.seed);
  if (const auto& account = call.answer.reply.account) {
    log.host = number(account->host.id);
    log.user = number(account->user.id);
  }
}

}  // namespace

std::string request_id(std::uint64_t seed) {
  return fmt::format("{:012x}", seed & 0xffff'ffff'ffffU);
}

LogOptions log_options_for(const RequestContext& call) {
  const auto& account = call.answer.reply.account;
  return account ? call.project->options.log_for(account->host.id, account->user.id)
                 : call.project->options.log_for(call.request.host_id, UserId{});
}

void log_decision(const RequestContext& call, LogBlock& log) {
  const Answer& answer = call.answer;
  const LogOptions options = log_options_for(call);
  const auto claimed = number(call.request.host_id);
  name_caller(call, log);
  for (const std::string& warning : answer.warnings)
    log.add(Level::warn, "[HOST#{}] {}", claimed, warning);
  if (answer.reply.account) {
    const DecisionLog decision_log(call, log);
    if (options.level >= request_level) log_request(decision_log, call.peer_address);
    log_plan(decision_log, options);
    if (options.level >= request_level) log_reply(decision_log);
  } else if (answer.status == Status::failed) {
    log.add(Level::critical,
            "[HOST#{}] [IP {}] request {} failed and nothing was acknowledged: {} [REQ#{}]",
            claimed, call.peer_address, call.request.sequence, answer.error, log.request);
  } else if (answer.status == Status::busy) {
    log.add(Level::warn, "[HOST#{}] [IP {}] told to come back: {} [REQ#{}]", claimed,
            call.peer_address, answer.error, log.request);
  } else if (answer.status == Status::too_many_hosts) {
    log.add(Level::warn,
            "[IP {}] turned away: its account or its address has passed allot_new_hosts [REQ#{}]",
            call.peer_address, log.request);
  } else if (options.level >= warning_level) {
    log.add("[HOST#{}] [IP {}] turned away: {} [REQ#{}]", claimed, call.peer_address,
            answer.status == Status::banned ? "the host is banned" : "unknown account key",
            log.request);
  }
}

std::string story_of(const RequestContext& call) {
  constexpr std::size_t tasks_told = 2;
  constexpr std::size_t each_end = 3000;
  LogBlock log;
  name_caller(call, log);
  const DecisionLog decision_log(call, log);
  log_demands(decision_log);
  log_versions(decision_log);
  log_moves(decision_log);
  log_tasks(decision_log, true, tasks_told);
  log_skips(decision_log);
  log_fill_ends(decision_log);

  std::string story = fmt::format("{}", fmt::join(log.lines(), "\n"));
  if (story.size() <= 2 * each_end) return story;
  // The last lines say how it ended, so the middle goes.
  const auto from = std::min(story.rfind('\n', each_end), each_end);
  const auto to = std::min(story.find('\n', story.size() - each_end), story.size());
  return story.replace(from, to - from, "\n...");
}

}  // namespace allot::observe
