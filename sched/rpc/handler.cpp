#include "rpc/handler.h"

#include <array>
#include <chrono>
#include <random>

#include "base/clock.h"
#include "daemons/periodic_tasks.h"
#include "observe/log/decision_log.h"
#include "observe/messages/messages.h"
#include "rpc/capture.h"
#include "rpc/hosts/extras.h"
#include "rpc/origin.h"
#include "wire/reply.h"
#include "wire/request.h"

namespace allot::rpc {
namespace {

// A process that serves one request reads just enough jobs to see what there is.
std::size_t cache_budget(Handler::Lifetime lifetime) {
  return lifetime == Handler::Lifetime::one_request ? 32 : 4096;
}

// Odd, so that the seeds go through every value, and large, so that neighbours look unrelated.
constexpr std::uint64_t seed_step = 0x9E3779B97F4A7C15U;

std::uint64_t random_seed() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

std::string_view status_label(Status status) {
  static constexpr std::array labels{"failed", "unknown_key", "banned", "served", "overloaded"};
  return labels.at(number(status));
}

// Any other header might hold a secret.
void log_headers(const http::Exchange& exchange, LogBlock& log) {
  for (const char* name : {"HTTP_HOST", "HTTP_USER_AGENT", "HTTP_X_FORWARDED_FOR", "HTTP_VIA",
                           "CONTENT_TYPE", "CONTENT_LENGTH", "REMOTE_ADDR"}) {
    if (!exchange[name].empty()) log.add("[headers] {}={}", name, exchange[name]);
  }
}

void log_credit_scales(const daemons::DutiesDone& done, const Log& log) {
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
struct Handler::InFlight {
  InFlight(Admission& admission, std::string_view text, std::string_view address,
           const http::Exchange* source)
      : ticket(admission), body(text), size(text.size()), peer_address(address), exchange(source) {
    ticket.grow(size);
  }

  // Reads no more of the body than can be used. One byte past the limit is enough to refuse it.
  InFlight(Admission& admission, const http::Exchange& source)
      : ticket(admission, source.stop_reading), exchange(&source) {
    const auto read = [&](std::span<char> to) {
      const std::size_t got = source.read(to);
      return ticket.grow(got) ? got : 0;
    };
    size = source.announced_size().value_or(0);
    if (size <= wire::max_request_bytes)
      kept_body = http::Exchange{source.variable, read}.body(wire::max_request_bytes + 1);
    body = kept_body;
    size = std::max(size, body.size());
  }

  Admission::Ticket ticket;
  std::string kept_body;  // Behind `body`, unless that is the caller's.
  std::string_view body;
  std::size_t size = 0;  // That it has, or claims to have.
  std::string peer_address;
  const http::Exchange* exchange = nullptr;

  std::chrono::steady_clock::time_point start;
  std::shared_ptr<const config::Project> project;
  std::uint64_t serial = 0;
  std::uint64_t seed = 0;
  Request request;
  std::unique_ptr<RequestContext> call;
  std::string reply;
  std::string_view outcome = "failed";
  config::LogOptions detail;
  LogBlock log;

  // Returns whether there is room for it. Throws wire::BadRequest.
  [[nodiscard]] bool read_request(bool admitted) {
    wire::check_size(size);
    if (!admitted) return false;
    request = wire::read_request(body);
    // An empty entry of a list is far larger in memory than in the text.
    constexpr std::size_t bytes_of_an_entry = 200;
    const std::size_t entries = request.reports.size() + request.trickles.size() +
                                request.versions.size() + request.workload.size() +
                                request.files.size() + (request.tasks ? request.tasks->size() : 0);
    return ticket.grow(entries * bytes_of_an_entry);
  }

  [[nodiscard]] bool is_recorded() const { return project && project->options.record_decisions; }

  void refuse(std::string_view why, const Reply& refusal) {
    outcome = why;
    reply = wire::write_reply(refusal, nullptr);
  }
  void refuse(std::string_view why, std::string message) {
    refuse(why, observe::unavailable(project.get(), std::move(message)));
  }

  void fail(const std::exception& error) {
    log.add("[CRITICAL] [IP {}] request failed: {} [REQ#{}]", peer_address, error.what(),
            log.request);
    refuse("failed", "The project's server met an internal error.");
  }
};

Handler::Handler(const fs::path& project_directory, Lifetime lifetime, WallClock clock)
    : lifetime_(lifetime),
      log_(config::log_directory(project_directory) / "scheduler.log"),
      watch_(project_directory, log_),
      backend_(cache_budget(lifetime), std::move(clock), lifetime == Lifetime::one_request),
      first_seed_(random_seed()),
      group_commit_([this](std::span<RequestContext* const> calls) { backend_.serve(calls); },
                    lifetime == Lifetime::many_requests) {}

http::Response Handler::respond(const http::Exchange& exchange) {
  if (exchange.is_get()) return pages_.get(exchange, watch_.current().get(), watch_.is_stopped());
  InFlight visit(admission_, exchange);
  return {"text/xml", serve(visit)};
}

void Handler::respond(const http::Exchange& exchange, const http::Deliver& deliver) {
  if (exchange.is_get()) {
    deliver(respond(exchange));
    return;
  }
  const auto visit = std::make_shared<InFlight>(admission_, exchange);
  const auto finish = [this, visit, deliver] { deliver({"text/xml", end(*visit)}); };
  if (begin(*visit)) {
    group_commit_.post(*visit->call, finish);
  } else {
    finish();
  }
}

std::string Handler::answer(std::string_view body, std::string_view peer_address,
                            const http::Exchange* exchange) {
  InFlight visit(admission_, body, peer_address, exchange);
  return serve(visit);
}

std::string Handler::serve(InFlight& visit) {
  if (begin(visit)) group_commit_.submit(*visit.call);
  return end(visit);
}

bool Handler::begin(InFlight& visit) {
  const bool admitted = visit.ticket.enter();
  visit.start = std::chrono::steady_clock::now();
  visit.serial = requests_++;
  visit.seed = first_seed_ + (visit.serial * seed_step);
  LogBlock& log = visit.log;
  log.request = observe::request_id(visit.seed);
  try {
    const ProjectContext::State state = watch_.state();
    visit.project = state.project;
    if (visit.project) visit.detail = visit.project->options.log;
    if (visit.peer_address.empty() && visit.exchange != nullptr)
      visit.peer_address = origin_of(*visit.exchange, visit.project.get());
    Capture(visit.project.get(), visit.serial, log_).save_request(visit.body);
    if (state.stopped) {
      visit.refuse("stopped", "The project is shut down for maintenance.");
    } else if (!visit.project) {
      visit.refuse("failed", "The project's server has a fault in its configuration.");
    } else if (!visit.read_request(admitted)) {
      // A line for each would add to the load, and fill the disk.
      if (const std::size_t refused = admission_.count_refusal(); refused > 0) {
        log.add(
            "[WARNING] [IP {}] turned away: too many requests are waiting; {} since the last such "
            "line [REQ#{}]",
            visit.peer_address, refused, log.request);
      }
      visit.refuse("overloaded", observe::overloaded(*visit.project, visit.seed));
    } else {
      visit.call = std::make_unique<RequestContext>(
          RequestContext{visit.request, visit.peer_address, visit.project, visit.seed});
      visit.call->deadline = visit.start + std::chrono::ceil<std::chrono::milliseconds>(
                                               visit.project->options.database_timeout);
    }
  } catch (const wire::BadRequest& error) {
    log.add("[IP {}] unreadable request of {} bytes: {} [REQ#{}]", visit.peer_address, visit.size,
            error.what(), log.request);
    visit.refuse("unreadable",
                 fmt::format("The server could not read the request: {}.", error.what()));
  } catch (const std::exception& error) {
    visit.fail(error);
  }
  return visit.call != nullptr;
}

std::string Handler::end(InFlight& visit) {
  try {
    if (visit.call) visit.reply = reply_to_call(visit);
  } catch (const std::exception& error) {
    visit.fail(error);
  }
  const Seconds taken = std::chrono::steady_clock::now() - visit.start;
  if (visit.exchange != nullptr && visit.detail.has(&config::LogOptions::request_headers))
    log_headers(*visit.exchange, visit.log);
  if (visit.detail.has(&config::LogOptions::process))
    visit.log.add("[fcgi] request {} of this process took {:.1f} ms", visit.serial,
                  1e3 * taken.count());

  // The last of a rush writes the lines of all, and has the next request look at the files anew.
  log_.add(visit.log);
  if (visit.ticket.leave()) {
    log_.flush();
    watch_.expire_state();
  }
  Capture(visit.project.get(), visit.serial, log_).save_reply(visit.reply, visit.log);
  if (visit.is_recorded()) recorder_.count_request(visit.outcome, taken);
  return std::move(visit.reply);
}

std::string Handler::reply_to_call(InFlight& visit) {
  RequestContext& call = *visit.call;
  add_extras(call);
  observe::add_messages(call);
  observe::log_decision(call, visit.log);
  visit.detail = observe::log_options_for(call);
  visit.outcome = status_label(call.answer.status);

  if (const auto& account = call.answer.reply.account; account && visit.is_recorded()) {
    recorder_.record(call, *account, visit.body, call.answer.time);
    observe::add_owner_link(call,
                            *account);  // After the decision log, which must not show its token.
  } else if (call.answer.status == Status::failed && visit.is_recorded()) {
    recorder_.count_database_error();
  }
  return wire::write_reply(call.answer.reply, &visit.request);
}

db::Database& Handler::duty_database() {
  return lifetime_ == Lifetime::one_request ? backend_.database() : duty_database_;
}

// Nobody waits for a server's duties, so they may take longer than a request.
db::Connection& Handler::duty_connection(const config::Options& options) {
  const int factor = lifetime_ == Lifetime::one_request ? 1 : 2;
  return duty_database().open(options.database, factor * options.database_timeout);
}

void Handler::note_duty_failure(const std::exception& error) {
  // A race that was lost is run again in its next turn.
  if (const auto* cause = dynamic_cast<const db::Error*>(&error);
      cause != nullptr && cause->is_conflict())
    return;
  duty_database().close();
  if (!duties_failing_) log_.line("[WARNING] periodic duties failed: {}", error.what());
  duties_failing_ = true;
}

bool Handler::save_record() {
  if (!recorder_.has_news() || watch_.is_stopped()) return true;
  try {
    if (const auto project = watch_.current())
      recorder_.flush(duty_connection(project->options), current_time());
    return true;
  } catch (const std::exception& error) {
    note_duty_failure(error);
    return false;
  }
}

void Handler::run_duties() {
  log_.flush();
  // A request that never reached the database has nothing to add but its count.
  const bool idle = lifetime_ == Lifetime::one_request && !duty_database().is_open();
  const bool saved = save_record();
  if (idle || watch_.is_stopped()) return;
  const auto project = watch_.current();
  if (!project) return;
  const config::Options& options = project->options;
  try {
    db::Connection& connection = duty_connection(options);
    const daemons::DutiesDone done = daemons::run_duties(connection, *project, current_time());
    if (options.log.has(&config::LogOptions::credit)) log_credit_scales(done, log_);
    if (options.record_decisions)
      observe::tend_history(connection, options.history, current_time());
    duties_failing_ = duties_failing_ && !saved;
  } catch (const std::exception& error) {
    if (options.record_decisions && dynamic_cast<const db::Error*>(&error) != nullptr)
      recorder_.count_database_error();
    note_duty_failure(error);
  }
}

}  // namespace allot::rpc
