// The log's lines for each topic. docs/reference/logs.md explains them.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "base/log.h"
#include "context/request_context.h"

namespace allot::observe {

// A call that was served, and where its lines go.
struct DecisionLog {
  DecisionLog(const RequestContext& call, LogBlock& block)
      : request(call.request), answer(call.answer), plan(call.answer.reply.plan), log(block) {}

  const Request& request;
  const Answer& answer;
  const Plan& plan;
  LogBlock& log;

  [[nodiscard]] std::int64_t host() const { return log.host; }

  // "CUDA" in the logs of the clients that call it so.
  [[nodiscard]] std::string resource(Resource which) const;
};

// The current versions of the project that a request for work had no candidate for.
[[nodiscard]] std::vector<std::pair<const App*, const AppVersion*>> unassessed_versions(
    const Request& request, const Answer& answer);

void log_versions(const DecisionLog& decision_log);
void log_unassessed_versions(const DecisionLog& decision_log);

void log_demands(const DecisionLog& decision_log);
void log_tasks(const DecisionLog& decision_log, bool with_balance, std::size_t most);
void log_skips(const DecisionLog& decision_log);
void log_fill_ends(const DecisionLog& decision_log);
void log_resends(const DecisionLog& decision_log);
void log_assignments(const DecisionLog& decision_log);
void log_moves(const DecisionLog& decision_log);
void log_keywords(const DecisionLog& decision_log);
void log_locality(const DecisionLog& decision_log);
void log_deadlines(const DecisionLog& decision_log);
void log_quotas(const DecisionLog& decision_log);

void log_host(const DecisionLog& decision_log);
void log_preferences(const DecisionLog& decision_log);
void log_reports(const DecisionLog& decision_log);
void log_workload(const DecisionLog& decision_log);
void log_files(const DecisionLog& decision_log);

}  // namespace allot::observe
