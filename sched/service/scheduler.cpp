#include "service/scheduler.h"

#include <random>

#include "base/clock.h"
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

}  // namespace

Scheduler::Scheduler(const fs::path& project_directory, Lifetime lifetime)
    : lifetime_(lifetime),
      log_(config::log_directory(project_directory) / "scheduler.log"),
      watch_(project_directory, log_),
      backend_(index_budget(lifetime)),
      grouper_([this](std::span<Call* const> calls) { backend_.serve(calls); }),
      next_seed_(std::random_device()()) {}

std::string Scheduler::answer(std::string_view body, std::string_view peer_address) {
  const auto project = watch_.current();
  const auto refuse = [&](std::string message) {
    return wire::write_reply(unavailable(project.get(), std::move(message)), nullptr);
  };
  if (watch_.is_stopped()) return refuse("The project is shut down for maintenance.");
  if (!project) return refuse("The project's server has a fault in its configuration.");

  try {
    const Request request = wire::read_request(body);
    Call call{request, std::string(peer_address), project, next_seed_ += seed_step};
    grouper_.submit(call);
    add_extras(call);
    add_messages(call);

    LogBlock block;
    narrate(call, block);
    log_.write(block);
    return wire::write_reply(call.answer.reply, &request);
  } catch (const wire::BadRequest& error) {
    log_.line("[IP {}] unreadable request of {} bytes: {}", peer_address, body.size(),
              error.what());
    return refuse(fmt::format("The server could not read the request: {}.", error.what()));
  } catch (const std::exception& error) {
    log_.line("[CRITICAL] [IP {}] request failed: {}", peer_address, error.what());
    return refuse("The project's server met an internal error.");
  }
}

void Scheduler::run_duties() {
  const bool shared = lifetime_ == Lifetime::one_request;
  Database& database = shared ? backend_.database() : duty_database_;
  // A request that never reached the database has nothing to add.
  if ((shared && !database.is_open()) || watch_.is_stopped()) return;
  try {
    if (const auto project = watch_.current()) {
      service::run_duties(database.open(project->options.database), *project, current_time());
    }
    duties_failing_ = false;
  } catch (const std::exception& error) {
    database.close();
    if (!duties_failing_) log_.line("[WARNING] periodic duties failed: {}", error.what());
    duties_failing_ = true;
  }
}

}  // namespace allot::service
