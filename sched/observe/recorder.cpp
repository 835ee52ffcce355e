#include "observe/recorder.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/text.h"
#include "observe/log/decision_log.h"
#include "observe/messages/messages.h"
#include "observe/messages/wording.h"
#include "observe/metrics/metrics.h"
#include "wire/excerpt.h"

namespace allot::observe {
namespace {

using db::Metric;

// If the writing stalls, only the counts go on.
constexpr std::size_t most_contacts_waiting = 20'000;
constexpr std::size_t most_refusals_waiting = 1000;

// A request costs several times more to keep than all the rest of its record. So only this many are
// kept in a second, and as many again of those that got no work.
constexpr int requests_kept_each_second = 25;

// So does the story of a contact. That of one which got no work is always kept.
constexpr int stories_kept_each_second = 100;

// One absurd estimate must not swamp a sum.
constexpr double largest_ratio = 1000;

VersionId tallied(VersionId version) {
  return is_anonymous(version) ? any_anonymous_version : version;
}

bool has_failed(const Ending& ending) {
  return ending.outcome != Outcome::success && tells_of_the_host(ending);
}

std::string outcome_label(const Ending& ending) {
  if (ending.outcome == Outcome::success) return "success";
  return has_failed(ending) || ending.has_program_failure() ? "error" : "aborted";
}

db::PastContact contact_of(const RequestContext& call, HostId host, TimePoint now) {
  const Answer& answer = call.answer;
  const Plan& plan = answer.reply.plan;
  // A client that is given an id starts counting again.
  db::PastContact contact{
      .host = host,
      .turn = answer.match == Match::id ? std::int64_t{1} + std::max(0, call.request.sequence) : 0,
      .time = now,
      .request_id = request_id(call.seed),
      .asked = call.request.wants_work(),
      .reported = static_cast<int>(answer.intake.receipts.size()),
      .sent = static_cast<int>(plan.tasks.size())};
  for (const Receipt& receipt : answer.intake.receipts) {
    if (!has_failed(receipt.ending)) continue;
    ++contact.failed;
    contact.exit_status = receipt.ending.exit_status;
  }
  if (!contact.asked && plan.tasks.empty()) return contact;
  if (const std::vector<Excuse> all = excuses(plan, call.request); !all.empty()) {
    contact.reason = name_of(all.front().reason);
    contact.message = head(all.front().text, db::longest_kept_message);
  }
  return contact;
}

void count_refusals(const Plan& plan, db::Counters& counters) {
  std::bitset<number(Reason::no_jobs) + 1> seen;
  const auto note = [&](const Verdict& refusal) {
    if (!refusal || seen[number(refusal->reason)]) return;
    seen.set(number(refusal->reason));
    ++counters[{Metric::refusals, std::string(name_of(refusal->reason))}];
  };
  note(plan.barred);
  for (const Fill& fill : plan.fills) {
    note(fill.stopped_by);
    for (const Skip& skip : fill.skips) note(skip.refusal);
  }
}

void count_run_time(const Receipt& receipt, Seconds estimated, db::Counters& counters) {
  const Ending& ending = receipt.ending;
  if (ending.outcome != Outcome::success || estimated <= Seconds{}) return;
  const auto add = [&](Metric metric, double value, std::string label) {
    counters[{metric, std::move(label), ending.app, tallied(ending.version)}] += value;
  };
  const double ratio = std::min(receipt.elapsed / estimated, largest_ratio);
  add(Metric::ratio, 1, histogram_label(ratio, ratio_bounds));
  add(Metric::ratio_sum, ratio, "");
  add(Metric::estimated, estimated.count(), "");
  add(Metric::elapsed, receipt.elapsed.count(), "");
}

}  // namespace

void Recorder::count_request(std::string_view outcome, Seconds latency) {
  std::string bucket = histogram_label(latency.count(), latency_bounds);
  const std::scoped_lock lock(mutex_);
  ++batch_.counters[{Metric::requests, std::string(outcome)}];
  ++batch_.counters[{Metric::latency, std::move(bucket)}];
  batch_.counters[{Metric::latency_sum}] += latency.count();
}

void Recorder::count_database_error() {
  const std::scoped_lock lock(mutex_);
  ++batch_.counters[{Metric::database_errors}];
}

bool Recorder::spend(Ration& ration, int most, TimePoint now) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(ration.second, now) != now) ration.spent = 0;
  if (ration.spent >= most) return false;
  ++ration.spent;
  return true;
}

void Recorder::record(const RequestContext& call, const Account& account, std::string_view body,
                      TimePoint now) {
  const Plan& plan = call.answer.reply.plan;
  db::PastContact contact = contact_of(call, account.host.id, now);
  std::string excerpt;
  const bool refused = !contact.reason.empty();
  if (contact.asked || contact.sent > 0) {
    contact.story = refused || spend(stories_, stories_kept_each_second, now)
                        ? story_of(call)
                        : "The server was too busy to keep the details.";
  }
  if (call.request.describes_host &&
      spend(requests_, requests_kept_each_second * (refused ? 2 : 1), now))
    excerpt = wire::excerpt_of_request(body, call.request, db::longest_kept_request);

  const std::scoped_lock lock(mutex_);
  const bool has_room = batch_.contacts.size() < most_contacts_waiting;
  db::Counters& counters = batch_.counters;
  if (const std::size_t lost = call.answer.lost_claims; lost > 0)
    counters[{Metric::lost_claims}] += static_cast<double>(lost);
  if (contact.asked) ++counters[{Metric::work_requests}];
  if (!contact.reason.empty()) ++counters[{Metric::empty_replies, contact.reason}];
  if (contact.asked || !plan.dedicated) count_refusals(plan, counters);

  const double dcf = plan.dont_use_dcf ? 1 : call.request.dcf;
  for (const Task& task : plan.tasks) {
    ++counters[{Metric::sent, "", task.job.app, tallied(plan.candidates[task.candidate].id)}];
    if (has_room) batch_.forecasts[task.job.result] = {task.deadline, task.unscaled * dcf};
  }
  for (const Receipt& receipt : call.answer.intake.receipts) {
    const Ending& ending = receipt.ending;
    ++counters[{Metric::reported, outcome_label(ending), ending.app, tallied(ending.version)}];
    if (has_room) batch_.receipts.push_back({.ending = ending, .elapsed = receipt.elapsed});
  }
  if (!has_room) return;
  if (!excerpt.empty()) batch_.requests[contact.host] = {contact.host, now, std::move(excerpt)};
  batch_.contacts.push_back(std::move(contact));
}

void Recorder::record_refusal(const RequestContext& call) {
  const Request& request = call.request;
  if (request.host_id == HostId{} || call.answer.status == Status::too_many_hosts) return;
  const db::PastContact contact{
      .host = request.host_id,
      .turn = std::int64_t{1} + std::max(0, request.sequence),
      .time = call.answer.time,
      .request_id = request_id(call.seed),
      .asked = true,
      .reason = call.answer.status == Status::banned ? "banned" : "unknown_key",
      .message = call.answer.reply.messages.at(0).text};
  const std::scoped_lock lock(mutex_);
  if (batch_.refused.size() < most_refusals_waiting)
    batch_.refused[contact.host] = {contact, request.host.cpid, request.host.name};
}

void Recorder::record_failure(std::string_view message, TimePoint now) {
  const std::scoped_lock lock(mutex_);
  batch_.failure = {.time = now, .body = std::string(head(message, db::longest_kept_message))};
}

bool Recorder::has_news() const {
  const std::scoped_lock lock(mutex_);
  return !batch_.counters.empty() || !batch_.contacts.empty();
}

void Recorder::flush(db::Connection& connection, TimePoint now) {
  const std::scoped_lock turn(flushing_);
  if (!has_news()) return;
  Batch batch;
  {
    const std::scoped_lock lock(mutex_);
    std::swap(batch, batch_);
  }
  try {
    write(connection, batch, now);
  } catch (const db::Error&) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, value] : batch.counters) batch_.counters[key] += value;
    batch_.refused.merge(batch.refused);  // Such a host may not call again for hours.
    throw;
  }
}

// The counters' rows are those that servers contend for, so they are locked last.
void Recorder::write(db::Connection& connection, Batch& batch, TimePoint now) {
  db::Transaction transaction(connection);
  db::store_past_contacts(connection, std::move(batch.contacts));
  db::store_refused_contacts(connection, batch.refused);
  if (!batch.failure.body.empty()) db::store_report(connection, db::failure_report, batch.failure);
  db::store_requests(connection, batch.requests);
  db::store_forecasts(connection, batch.forecasts);

  std::vector<ResultId> reported;
  reported.reserve(batch.receipts.size());
  for (const Receipt& receipt : batch.receipts) reported.push_back(receipt.ending.result);
  const auto forecasts = db::take_forecasts(connection, reported);
  for (const Receipt& receipt : batch.receipts) {
    if (const auto found = forecasts.find(receipt.ending.result); found != forecasts.end())
      count_run_time(receipt, found->second, batch.counters);
  }
  if (!connection.is_clustered()) {
    db::add_counters(connection, batch.counters, now);
    transaction.commit();
    return;
  }
  // In a cluster they are often lost to a rival, and must not take the contacts with them.
  transaction.commit();
  db::Transaction counting(connection);
  db::add_counters(connection, batch.counters, now);
  counting.commit();
}

}  // namespace allot::observe
