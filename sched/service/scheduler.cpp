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
  std::shared_ptr<const config::Project> project;
  std::uint64_t seed = 0;
  std::string_view outcome = "failed";
  config::LogOptions detail;
  LogBlock log;

  [[nodiscard]] bool is_recorded() const { return project && project->options.record_decisions; }
};

Scheduler::Scheduler(const fs::path& project_directory, Lifetime lifetime, WallClock clock)
    : lifetime_(lifetime),
      log_(config::log_directory(project_directory) / "scheduler.log"),
      watch_(project_directory, log_),
      backend_(index_budget(lifetime), std::move(clock)),
      grouper_([this](std::span<Call* const> calls) { backend_.serve(calls); }),
      first_seed_(random_seed()) {}

http::Response Scheduler::respond(const http::Exchange& exchange) {
  const std::string_view method = exchange["REQUEST_METHOD"];
  if (method == "GET" || method == "HEAD")
    return pages_.get(exchange, watch_.current().get(), watch_.is_stopped());
  // One byte past the limit is enough to refuse it.
  const std::string body = exchange.body(wire::max_request_bytes + 1);
  return {"text/xml", answer(body, exchange["REMOTE_ADDR"], &exchange)};
}

std::string Scheduler::answer(std::string_view body, std::string_view peer_address,
                              const http::Exchange* exchange) {
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t serial = requests_++;
  Visit visit{body, peer_address, watch_.current(), first_seed_ + (serial * seed_step)};
  visit.log.request = request_id(visit.seed);
  if (visit.project) visit.detail = visit.project->options.log;

  const Capture capture(visit.project.get(), serial, log_);
  capture.save_request(body);
  std::string reply = reply_to(visit);
  const Seconds taken = std::chrono::steady_clock::now() - start;

  if (exchange != nullptr && visit.detail.has(&config::LogOptions::request_headers))
    tell_headers(*exchange, visit.log);
  if (visit.detail.has(&config::LogOptions::process))
    visit.log.add("[fcgi] request {} of this process took {:.1f} ms", serial, 1e3 * taken.count());
  log_.write(visit.log);
  capture.save_reply(reply, visit.log);
  if (visit.is_recorded()) recorder_.count_request(visit.outcome, taken);
  return reply;
}

std::string Scheduler::reply_to(Visit& visit) {
  const auto refuse = [&](std::string_view outcome, std::string message) {
    visit.outcome = outcome;
    return wire::write_reply(unavailable(visit.project.get(), std::move(message)), nullptr);
  };
  if (watch_.is_stopped()) return refuse("stopped", "The project is shut down for maintenance.");
  if (!visit.project)
    return refuse("failed", "The project's server has a fault in its configuration.");

  LogBlock& log = visit.log;
  try {
    return serve(visit);
  } catch (const wire::BadRequest& error) {
    log.add("[IP {}] unreadable request of {} bytes: {} [REQ#{}]", visit.peer_address,
            visit.body.size(), error.what(), log.request);
    return refuse("unreadable",
                  fmt::format("The server could not read the request: {}.", error.what()));
  } catch (const std::exception& error) {
    log.add("[CRITICAL] [IP {}] request failed: {} [REQ#{}]", visit.peer_address, error.what(),
            log.request);
    return refuse("failed", "The project's server met an internal error.");
  }
}

std::string Scheduler::serve(Visit& visit) {
  const Request request = wire::read_request(visit.body);
  Call call{request, std::string(visit.peer_address), visit.project, visit.seed};
  grouper_.submit(call);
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
  return wire::write_reply(call.answer.reply, &request);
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
