#include "service/scheduler.h"

#include <array>
#include <chrono>
#include <random>

#include "base/clock.h"
#include "service/capture.h"
#include "service/duties.h"
#include "service/extras.h"
#include "service/messages.h"
#include "service/narration.h"
#include "wire/reply.h"
#include "wire/request.h"

namespace allot::service {
namespace {

// A process that serves one request reads just enough jobs to see what there is.
std::size_t index_budget(Scheduler::Lifetime lifetime) {
  return lifetime == Scheduler::Lifetime::one_request ? 32 : 4096;
}

// Past these, requests are turned away at once.
constexpr std::size_t most_visits = 1024;
constexpr std::size_t most_visit_bytes = 2 * wire::max_request_bytes;

bool asks_for_a_page(const http::Exchange& exchange) {
  const std::string_view method = exchange["REQUEST_METHOD"];
  return method == "GET" || method == "HEAD";
}

// One byte past the limit is enough to refuse it.
std::string read_body(const http::Exchange& exchange) {
  return exchange.body(wire::max_request_bytes + 1);
}

// Odd, so that the seeds go through every value, and large, so that neighbours look unrelated.
constexpr std::uint64_t seed_step = 0x9E3779B97F4A7C15U;

std::uint64_t random_seed() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

std::string_view status_label(Status status) {
  static constexpr std::array labels{"failed", "unknown_key", "banned", "served"};
  return labels.at(number(status));
}

// Any other header might hold a secret.
void tell_headers(const http::Exchange& exchange, LogBlock& log) {
  for (const char* name : {"HTTP_HOST", "HTTP_USER_AGENT", "HTTP_X_FORWARDED_FOR", "HTTP_VIA",
                           "CONTENT_TYPE", "CONTENT_LENGTH", "REMOTE_ADDR"}) {
    if (!exchange[name].empty()) log.add("[headers] {}={}", name, exchange[name]);
  }
}

void tell_credit_scales(const DutiesDone& done, const Log& log) {
  LogBlock block;
  for (const auto& [app, scales] : done.credit_scales) {
    for (const auto& [version, scale] : scales.by_version) {
      block.add("[credit] {} AV#{}: scale {:g}, against a reference of {:g}", app, number(version),
                scale, scales.reference);
    }
  }
  log.write(block);
}

}  // namespace

// One request on its way through.
struct Scheduler::Visit {
  std::string_view body;
  std::string_view peer_address;
  const http::Exchange* exchange = nullptr;
  std::string kept_body;  // Behind `body`, if the caller does not wait.

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::shared_ptr<const config::Project> project;
  std::uint64_t serial = 0;
  std::uint64_t seed = 0;
  Request request;
  std::unique_ptr<Call> call;
  std::string reply;
  std::string_view outcome = "failed";
  config::LogOptions detail;
  LogBlock log;

  [[nodiscard]] bool is_recorded() const { return project && project->options.record_decisions; }

  void refuse(std::string_view why, const Reply& refusal) {
    outcome = why;
    reply = wire::write_reply(refusal, nullptr);
  }
  void refuse(std::string_view why, std::string message) {
    refuse(why, unavailable(project.get(), std::move(message)));
  }

  void fail(const std::exception& error) {
    log.add("[CRITICAL] [IP {}] request failed: {} [REQ#{}]", peer_address, error.what(),
            log.request);
    refuse("failed", "The project's server met an internal error.");
  }
};

Scheduler::Scheduler(const fs::path& project_directory, Lifetime lifetime, WallClock clock)
    : lifetime_(lifetime),
      log_(config::log_directory(project_directory) / "scheduler.log"),
      watch_(project_directory, log_),
      backend_(index_budget(lifetime), std::move(clock), lifetime == Lifetime::one_request),
      first_seed_(random_seed()),
      grouper_([this](std::span<Call* const> calls) { backend_.serve(calls); }) {}

http::Response Scheduler::respond(const http::Exchange& exchange) {
  if (asks_for_a_page(exchange))
    return pages_.get(exchange, watch_.current().get(), watch_.is_stopped());
  return {"text/xml", answer(read_body(exchange), exchange["REMOTE_ADDR"], &exchange)};
}

void Scheduler::respond(const http::Exchange& exchange, const http::Deliver& deliver) {
  if (asks_for_a_page(exchange)) {
    deliver(respond(exchange));
    return;
  }
  const auto visit = std::make_shared<Visit>(Visit{.peer_address = exchange["REMOTE_ADDR"],
                                                   .exchange = &exchange,
                                                   .kept_body = read_body(exchange)});
  visit->body = visit->kept_body;
  const auto finish = [this, visit, deliver] { deliver({"text/xml", end(*visit)}); };
  if (begin(*visit)) {
    grouper_.post(*visit->call, finish);
  } else {
    finish();
  }
}

std::string Scheduler::answer(std::string_view body, std::string_view peer_address,
                              const http::Exchange* exchange) {
  Visit visit{body, peer_address, exchange};
  if (begin(visit)) grouper_.submit(*visit.call);
  return end(visit);
}

bool Scheduler::begin(Visit& visit) {
  const bool too_many = ++visits_ > most_visits;
  const bool too_large = (visit_bytes_ += visit.body.size()) > most_visit_bytes;
  visit.serial = requests_++;
  visit.seed = first_seed_ + (visit.serial * seed_step);
  LogBlock& log = visit.log;
  log.request = request_id(visit.seed);
  try {
    const ProjectWatch::State state = watch_.state();
    visit.project = state.project;
    if (visit.project) visit.detail = visit.project->options.log;
    Capture(visit.project.get(), visit.serial, log_).save_request(visit.body);
    if (state.stopped) {
      visit.refuse("stopped", "The project is shut down for maintenance.");
    } else if (!visit.project) {
      visit.refuse("failed", "The project's server has a fault in its configuration.");
    } else if (too_many || too_large) {
      log.add("[WARNING] [IP {}] turned away: too many requests are waiting [REQ#{}]",
              visit.peer_address, log.request);
      visit.refuse("overloaded", overloaded(*visit.project, visit.seed));
    } else {
      visit.request = wire::read_request(visit.body);
      visit.call = std::make_unique<Call>(
          Call{visit.request, std::string(visit.peer_address), visit.project, visit.seed});
    }
  } catch (const wire::BadRequest& error) {
    log.add("[IP {}] unreadable request of {} bytes: {} [REQ#{}]", visit.peer_address,
            visit.body.size(), error.what(), log.request);
    visit.refuse("unreadable",
                 fmt::format("The server could not read the request: {}.", error.what()));
  } catch (const std::exception& error) {
    visit.fail(error);
  }
  return visit.call != nullptr;
}

std::string Scheduler::end(Visit& visit) {
  try {
    if (visit.call) visit.reply = reply_to_call(visit);
  } catch (const std::exception& error) {
    visit.fail(error);
  }
  const Seconds taken = std::chrono::steady_clock::now() - visit.start;
  if (visit.exchange != nullptr && visit.detail.has(&config::LogOptions::request_headers))
    tell_headers(*visit.exchange, visit.log);
  if (visit.detail.has(&config::LogOptions::process))
    visit.log.add("[fcgi] request {} of this process took {:.1f} ms", visit.serial,
                  1e3 * taken.count());

  // The last of a rush writes the lines of all, and has the next request look at the files anew.
  log_.add(visit.log);
  visit_bytes_ -= visit.body.size();
  if (--visits_ == 0) {
    log_.flush();
    watch_.expire_state();
  }
  Capture(visit.project.get(), visit.serial, log_).save_reply(visit.reply, visit.log);
  if (visit.is_recorded()) recorder_.count_request(visit.outcome, taken);
  return std::move(visit.reply);
}

std::string Scheduler::reply_to_call(Visit& visit) {
  Call& call = *visit.call;
  add_extras(call);
  add_messages(call);
  narrate(call, visit.log);
  visit.detail = log_options_for(call);
  visit.outcome = status_label(call.answer.status);

  if (const auto& account = call.answer.reply.account; account && visit.is_recorded()) {
    recorder_.record(call, *account, visit.body, call.answer.time);
    add_owner_link(call, *account);  // After the narration, which must not show its token.
  } else if (call.answer.status == Status::failed && visit.is_recorded()) {
    recorder_.count_database_error();
  }
  return wire::write_reply(call.answer.reply, &visit.request);
}

Database& Scheduler::duty_database() {
  return lifetime_ == Lifetime::one_request ? backend_.database() : duty_database_;
}

void Scheduler::note_duty_failure(const std::exception& error) {
  duty_database().close();
  if (!duties_failing_) log_.line("[WARNING] periodic duties failed: {}", error.what());
  duties_failing_ = true;
}

bool Scheduler::save_record() {
  if (!recorder_.has_news() || watch_.is_stopped()) return true;
  try {
    if (const auto project = watch_.current())
      recorder_.flush(duty_database().open(project->options.database), current_time());
    return true;
  } catch (const std::exception& error) {
    note_duty_failure(error);
    return false;
  }
}

void Scheduler::run_duties() {
  log_.flush();
  // A request that never reached the database has nothing to add but its count.
  const bool idle = lifetime_ == Lifetime::one_request && !duty_database().is_open();
  const bool saved = save_record();
  if (idle || watch_.is_stopped()) return;
  const auto project = watch_.current();
  if (!project) return;
  const config::Options& options = project->options;
  try {
    db::Connection& connection = duty_database().open(options.database);
    const DutiesDone done = service::run_duties(connection, *project, current_time());
    if (options.log.has(&config::LogOptions::credit)) tell_credit_scales(done, log_);
    if (options.record_decisions) tend_history(connection, options.history, current_time());
    duties_failing_ = duties_failing_ && !saved;
  } catch (const std::exception& error) {
    if (options.record_decisions && dynamic_cast<const db::Error*>(&error) != nullptr)
      recorder_.count_database_error();
    note_duty_failure(error);
  }
}

}  // namespace allot::service
