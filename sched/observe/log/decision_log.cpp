#include "observe/log/decision_log.h"

#include <array>
#include <limits>

#include "observe/log/lines.h"
#include "observe/messages/messages.h"
#include "observe/messages/wording.h"

namespace allot::observe {
namespace {

using config::LogOptions;

constexpr int warning_level = 2;
constexpr int request_level = 3;

void tell_request(const Narrator& narrator, std::string_view address) {
  LogBlock& log = narrator.log;
  const Answer& answer = narrator.answer;
  log.add("Request: [USER#{}] [HOST#{}] [IP {}] client {}, {} reports [REQ#{}]", log.user,
          narrator.host(), address, three_part_version(narrator.request.client_version),
          narrator.request.reports.size(), log.request);
  static constexpr std::array matches{"", "continues a host that was merged into it",
                                      "was recognised by its cross-project id",
                                      "was recognised by its description", "is new"};
  if (answer.match == Match::id) return;
  log.add("[HOST#{}] {}{}", narrator.host(), matches.at(number(answer.match)),
          answer.detached ? "; it lists no tasks, so any that it had are ended" : "");
}

void tell_reply(const Narrator& narrator) {
  const std::vector<Excuse> reasons = excuses(narrator.plan, narrator.request);
  narrator.log.add(
      "Sending reply to [HOST#{}]: {} results, delay req {:.2f}{} [REQ#{}]", narrator.host(),
      narrator.plan.tasks.size(), narrator.answer.reply.delay.count(),
      reasons.empty() ? "" : fmt::format(", reason {}", name_of(reasons.front().reason)),
      narrator.log.request);
}

void tell_decision(const Narrator& narrator, const LogOptions& options) {
  const auto tell = [&](bool LogOptions::* topic, void (*lines)(const Narrator&)) {
    if (options.has(topic)) lines(narrator);
  };
  const bool send = options.has(&LogOptions::send);
  tell(&LogOptions::request_details, tell_host);
  tell(&LogOptions::prefs, tell_preferences);
  tell(&LogOptions::handle_results, tell_reports);
  tell(&LogOptions::client_files, tell_files);
  tell(&LogOptions::workload, tell_workload);
  tell(&LogOptions::send, tell_demands);
  tell(&LogOptions::version_select, tell_unassessed_versions);
  tell(&LogOptions::version_select, tell_versions);
  if (send || options.level >= request_level) tell_moves(narrator);
  tell(&LogOptions::resend, tell_resends);
  tell(&LogOptions::assignment, tell_assignments);
  if (send || options.send_job) tell_tasks(narrator, send, std::numeric_limits<std::size_t>::max());
  tell(&LogOptions::keyword, tell_keywords);
  if (options.has(&LogOptions::locality) || options.locality_lite) tell_locality(narrator);
  tell(&LogOptions::deadlines, tell_deadlines);
  if (send || options.send_scan) tell_skips(narrator);
  tell(&LogOptions::send, tell_fill_ends);
  tell(&LogOptions::quota, tell_quotas);
  if (!options.has(&LogOptions::user_messages)) return;
  for (const Message& message : narrator.answer.reply.messages)
    narrator.log.add("[user_messages] [HOST#{}] {}", narrator.host(), message.text);
}

void name_caller(const Call& call, LogBlock& log) {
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

LogOptions log_options_for(const Call& call) {
  const auto& account = call.answer.reply.account;
  return account ? call.project->options.log_for(account->host.id, account->user.id)
                 : call.project->options.log_for(call.request.host_id, UserId{});
}

void narrate(const Call& call, LogBlock& log) {
  const Answer& answer = call.answer;
  const LogOptions options = log_options_for(call);
  const auto claimed = number(call.request.host_id);
  name_caller(call, log);
  for (const std::string& warning : answer.warnings)
    log.add("[WARNING] [HOST#{}] {}", claimed, warning);
  if (answer.reply.account) {
    const Narrator narrator(call, log);
    if (options.level >= request_level) tell_request(narrator, call.peer_address);
    tell_decision(narrator, options);
    if (options.level >= request_level) tell_reply(narrator);
  } else if (answer.status == Status::failed) {
    log.add(
        "[CRITICAL] [HOST#{}] [IP {}] request {} failed and nothing was acknowledged: {} [REQ#{}]",
        claimed, call.peer_address, call.request.sequence, answer.error, log.request);
  } else if (answer.status == Status::busy) {
    log.add("[WARNING] [HOST#{}] [IP {}] told to come back: {} [REQ#{}]", claimed,
            call.peer_address, answer.error, log.request);
  } else if (options.level >= warning_level) {
    log.add("[HOST#{}] [IP {}] turned away: {} [REQ#{}]", claimed, call.peer_address,
            answer.status == Status::banned ? "the host is banned" : "unknown account key",
            log.request);
  }
}

std::string story_of(const Call& call) {
  constexpr std::size_t tasks_told = 2;
  constexpr std::size_t each_end = 3000;
  LogBlock log;
  name_caller(call, log);
  const Narrator narrator(call, log);
  tell_demands(narrator);
  tell_versions(narrator);
  tell_moves(narrator);
  tell_tasks(narrator, true, tasks_told);
  tell_skips(narrator);
  tell_fill_ends(narrator);

  std::string story = fmt::format("{}", fmt::join(log.lines(), "\n"));
  if (story.size() <= 2 * each_end) return story;
  // The last lines say how it ended, so the middle goes.
  const auto from = std::min(story.rfind('\n', each_end), each_end);
  const auto to = std::min(story.find('\n', story.size() - each_end), story.size());
  return story.replace(from, to - from, "\n...");
}

}  // namespace allot::observe
