// The log's lines for each topic. docs/logs.md explains them.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "base/log.h"
#include "context/request_context.h"

namespace allot::observe {

// A call that was served, and where its lines go.
struct Narrator {
  Narrator(const Call& call, LogBlock& block)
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

void tell_versions(const Narrator& narrator);
void tell_unassessed_versions(const Narrator& narrator);

void tell_demands(const Narrator& narrator);
void tell_tasks(const Narrator& narrator, bool with_balance, std::size_t most);
void tell_skips(const Narrator& narrator);
void tell_fill_ends(const Narrator& narrator);
void tell_resends(const Narrator& narrator);
void tell_assignments(const Narrator& narrator);
void tell_moves(const Narrator& narrator);
void tell_keywords(const Narrator& narrator);
void tell_locality(const Narrator& narrator);
void tell_deadlines(const Narrator& narrator);
void tell_quotas(const Narrator& narrator);

void tell_host(const Narrator& narrator);
void tell_preferences(const Narrator& narrator);
void tell_reports(const Narrator& narrator);
void tell_workload(const Narrator& narrator);
void tell_files(const Narrator& narrator);

}  // namespace allot::observe
