#include "rpc/handler.h"

#include <array>
#include <chrono>
#include <random>

#include "base/clock.h"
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
std::size_t cache_budget(Lifetime lifetime) {
  return lifetime == Lifetime::one_request ? 32 : 4096;
}

// Odd, so that the seeds go through every value, and large, so that neighbours look unrelated.
constexpr std::uint64_t seed_step = 0x9E3779B97F4A7C15U;

std::string_view status_label(Status status) {
  static constexpr std::array labels{"failed", "unknown_key", "banned",
                                     "served", "overloaded",  "too_many_hosts"};
  return labels.at(number(status));
}

// Any other header might hold a secret.
void log_headers(const http::Exchange& exchange, LogBlock& log) {
  for (const char* name : {"HTTP_HOST", "HTTP_USER_AGENT", "HTTP_X_FORWARDED_FOR", "HTTP_VIA",
                           "CONTENT_TYPE", "CONTENT_LENGTH", "REMOTE_ADDR"}) {
    if (!exchange[name].empty()) log.add("[headers] {}={}", name, exchange[name]);
  }
}

}  // namespace

std::uint64_t random_seed() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

// One request on its way through.
struct Handler::InFlight {
  // Reads no more of the body than can be used. One byte past the limit is enough to refuse it.
  InFlight(Admission& admission, const http::Exchange& source)
      : ticket(admission, source.stop_reading), exchange(source) {
    const auto read = [&](std::span<char> to) {
      const std::size_t got = source.read(to);
      return ticket.grow(got) ? got : 0;
    };
    size = source.announced_size().value_or(0);
    if (size <= wire::max_request_bytes)
      body = http::Exchange{source.variable, read}.body(wire::max_request_bytes + 1);
    size = std::max(size, body.size());
  }

  Admission::Ticket ticket;
  const http::Exchange& exchange;
  std::string body;
  std::size_t size = 0;  // That it has, or claims to have.
  std::string peer_address;

  std::chrono::steady_clock::time_point start;
  std::shared_ptr<const config::Project> project;
  std::uint64_t serial = 0;
  std::uint64_t seed = 0;
  Request request;
  std::unique_ptr<RequestContext> call;
  std::string reply;
  std::string_view outcome = "failed";
  std::string failure;
  config::LogOptions detail;
  LogBlock log;

  // Returns whether there is room for it. Throws wire::BadRequest.
  [[nodiscard]] bool read_request(bool admitted) {
    wire::check_size(size);
    if (!admitted) return false;
    request = wire::read_request(body);
    // An empty entry of a list is far larger in memory than in the text.
    constexpr std::size_t bytes_of_an_entry = 200;
    return ticket.grow(entries() * bytes_of_an_entry);
  }

  [[nodiscard]] std::size_t entries() const {
    return request.reports.size() + request.trickles.size() + request.versions.size() +
           request.workload.size() + request.files.size() +
           (request.tasks ? request.tasks->size() : 0);
  }

  // It might keep the database for over a few tens of milliseconds. The largest replies go to hosts
  // with many processors.
  [[nodiscard]] bool is_huge() const {
    int processors = request.host.cpus;
    for (const Gpu& gpu : request.host.gpus) processors += gpu.count;
    return entries() > 500 || size > (std::size_t{1} << 20U) || processors > 256;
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
    log.add(Level::critical, "[IP {}] request failed: {} [REQ#{}]", peer_address, error.what(),
            log.request);
    failure = error.what();
    refuse("failed", "The project's server met an internal error.");
  }
};

Handler::Track::Track(Lifetime lifetime, WallClock clock)
    : backend(cache_budget(lifetime), std::move(clock), lifetime == Lifetime::one_request),
      groups([this](std::span<RequestContext* const> calls) { return backend.serve(calls); },
             lifetime == Lifetime::many_requests) {}

Handler::Handler(ProjectContext& project, observe::Recorder& recorder, Lifetime lifetime,
                 WallClock clock, std::uint64_t seed)
    : project_(project), recorder_(recorder), first_seed_(seed), usual_(lifetime, clock) {
  if (lifetime == Lifetime::many_requests) for_huge_.emplace(lifetime, std::move(clock));
}

void Handler::respond(const http::Exchange& exchange, const http::Deliver& deliver) {
  const auto flight = std::make_shared<InFlight>(admission_, exchange);
  const auto finish = [this, flight, deliver] { deliver({"text/xml", end(*flight)}); };
  if (begin(*flight)) {
    (for_huge_ && flight->is_huge() ? *for_huge_ : usual_).groups.post(*flight->call, finish);
  } else {
    finish();
  }
}

bool Handler::begin(InFlight& flight) {
  const bool admitted = flight.ticket.enter();
  flight.start = std::chrono::steady_clock::now();
  flight.serial = requests_++;
  flight.seed = first_seed_ + (flight.serial * seed_step);
  LogBlock& log = flight.log;
  log.request = observe::request_id(flight.seed);
  try {
    const ProjectContext::State state = project_.state();
    flight.project = state.project;
    if (flight.project) flight.detail = flight.project->options.log;
    flight.peer_address = origin_of(flight.exchange, flight.project.get());
    Capture(flight.project.get(), flight.serial, project_.log()).save_request(flight.body);
    if (state.stopped) {
      flight.refuse("stopped", "The project is shut down for maintenance.");
    } else if (!flight.project) {
      flight.refuse("failed", "The project's server has a fault in its configuration.");
    } else if (!flight.read_request(admitted)) {
      // A line for each would add to the load, and fill the disk.
      if (const std::size_t refused = admission_.count_refusal(); refused > 0) {
        log.add(Level::warn,
                "[IP {}] turned away: too many requests are waiting; {} since the last such "
                "line [REQ#{}]",
                flight.peer_address, refused, log.request);
      }
      flight.refuse("overloaded", observe::overloaded(*flight.project, flight.seed));
    } else {
      flight.call = std::make_unique<RequestContext>(
          RequestContext{flight.request, flight.peer_address, flight.project, flight.seed});
      flight.call->deadline = flight.start + std::chrono::ceil<std::chrono::milliseconds>(
                                                 flight.project->options.database_timeout);
    }
  } catch (const wire::BadRequest& error) {
    log.add("[IP {}] unreadable request of {} bytes: {} [REQ#{}]", flight.peer_address, flight.size,
            error.what(), log.request);
    flight.refuse("unreadable",
                  fmt::format("The server could not read the request: {}.", error.what()));
  } catch (const std::exception& error) {
    flight.fail(error);
  }
  return flight.call != nullptr;
}

std::string Handler::end(InFlight& flight) {
  try {
    if (flight.call) flight.reply = write_reply(flight);
  } catch (const std::exception& error) {
    flight.fail(error);
  }
  const Seconds taken = std::chrono::steady_clock::now() - flight.start;
  if (flight.detail.has(&config::LogOptions::request_headers))
    log_headers(flight.exchange, flight.log);
  if (flight.detail.has(&config::LogOptions::process))
    flight.log.add("[fcgi] request {} of this process took {:.1f} ms", flight.serial,
                   1e3 * taken.count());

  // The last of a rush writes the lines of all, and has the next request look at the files anew.
  project_.log().add(flight.log);
  if (flight.ticket.leave()) {
    project_.log().flush();
    project_.expire_state();
  }
  Capture(flight.project.get(), flight.serial, project_.log()).save_reply(flight.reply, flight.log);
  if (flight.is_recorded() && !flight.failure.empty())
    recorder_.record_failure(flight.failure, current_time());
  if (flight.is_recorded()) recorder_.count_request(flight.outcome, taken);
  return std::move(flight.reply);
}

std::string Handler::write_reply(InFlight& flight) {
  RequestContext& call = *flight.call;
  add_extras(call);
  observe::add_messages(call);
  observe::log_decision(call, flight.log);
  flight.detail = observe::log_options_for(call);
  flight.outcome = status_label(call.answer.status);

  if (const auto& account = call.answer.reply.account; account && flight.is_recorded()) {
    recorder_.record(call, *account, flight.body, call.answer.time);
    observe::add_owner_link(call,
                            *account);  // After the decision log, which must not show its token.
  } else if (call.answer.status == Status::failed && flight.is_recorded()) {
    recorder_.count_database_error();
    flight.failure = call.answer.error;
  } else if (call.answer.status != Status::busy && flight.is_recorded()) {
    recorder_.record_refusal(call);
  }
  return wire::write_reply(call.answer.reply, &flight.request);
}

}  // namespace allot::rpc
