#include "web/submitters/admission.h"

#include <algorithm>

#include "base/address.h"
#include "base/text.h"
#include "project/files/disk.h"
#include "web/auth.h"

namespace allot::web {
namespace {

using project::SubmitError;

constexpr std::chrono::seconds longest_wait_for_a_seat{10};
constexpr Seconds longest_statement{3600};

bool has_crossed_in_the_clear(const config::Project& project, const http::Exchange& exchange) {
  return (!exchange[clear_text_mark].empty() ||
          lower(http::Url(project.options.master_url).scheme) != "https") &&
         !is_loopback_address(exchange["REMOTE_ADDR"]);
}

}  // namespace

Reception::Visit::Visit(Reception& reception, std::shared_ptr<const config::Project> files,
                        const http::Exchange& exchange,
                        const std::function<bool(std::string_view)>& is_proven)
    : project_(std::move(files)),
      submitter_(reception.identify(project_.get(), exchange, is_proven)),
      seat_(reception.take_seat(submitter_.id)),
      connection_(project_->options.database, longest_statement) {}

db::Submitter Reception::identify(const config::Project* project, const http::Exchange& exchange,
                                  const std::function<bool(std::string_view)>& is_proven) {
  using enum SubmitError::Kind;
  if (project == nullptr) throw SubmitError(busy, "the project is down");
  if (has_crossed_in_the_clear(*project, exchange)) {
    throw SubmitError(insecure,
                      "keys are taken only over HTTPS or from loopback; ask the admin for HTTPS, "
                      "or use an SSH tunnel");
  }
  const config::Options& options = project->options;
  for (db::Submitter& submitter :
       database_.use(options.database, options.database_timeout, db::load_submitters)) {
    if (!submitter.key.empty() && is_proven(submitter.key)) return std::move(submitter);
  }
  throw SubmitError(
      unauthorized,
      "that is not the key of an account that may submit. See that it is typed right, is no weak "
      "key and has not been reset, or ask the admin for `allot user allow EMAIL`");
}

std::shared_ptr<void> Reception::take_seat(UserId user) {
  std::unique_lock lock(mutex_);
  if (!freed_.wait_for(lock, longest_wait_for_a_seat,
                       [&] { return all_taken_ < seats && taken_[user] < seats_of_one; }))
    throw SubmitError(SubmitError::Kind::busy, "too many requests are being served");
  ++all_taken_;
  ++taken_[user];
  lock.unlock();
  return {nullptr, [this, user](void* /*nothing*/) {
            const std::scoped_lock leaving(mutex_);
            --all_taken_;
            --taken_[user];
            freed_.notify_all();
          }};
}

std::function<std::size_t(std::span<char>)> body_reader(const http::Exchange& exchange) {
  return
      [&exchange, left = exchange.announced_size().value_or(SIZE_MAX)](std::span<char> to) mutable {
        const std::size_t got = left > 0 ? exchange.read(to.first(std::min(to.size(), left))) : 0;
        left -= got;
        return got;
      };
}

void deliver_privately(const http::Deliver& deliver, http::Response response) {
  response.headers += "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n";
  deliver(response);
}

void log_change(ProjectContext& context, const db::Submitter& submitter, std::string_view what) {
  context.log().line(Level::info, "[submit] [USER#{}] {}", number(submitter.id),
                     printable(std::string(head(what, 600))));
}

std::optional<SubmitError> refusal_for(const project::Requester& requester,
                                       ProjectContext& context) {
  using enum SubmitError::Kind;
  const auto log = [&](const std::exception& error) {
    context.log().line(Level::critical, "[submit] [USER#{}] a request has failed: {}",
                       requester.submitter ? number(requester.submitter->id) : 0, error.what());
  };
  SubmitError full(no_room, "the server's disk is full; tell the admin");
  try {
    throw;
  } catch (const SubmitError& error) {
    return error.kind() == no_room ? full
                                   : SubmitError(error.kind(), requester.retold(error.what()));
  } catch (const project::NoRoom&) {
    return full;
  } catch (const std::invalid_argument& error) {
    return SubmitError(invalid, requester.retold(error.what()));
  } catch (const db::Error& error) {
    if (error.is_outage() || error.is_conflict() || error.is_lock_timeout())
      return SubmitError(busy, "the project's database is busy or down");
    log(error);
  } catch (const std::exception& error) {
    log(error);
  }
  return std::nullopt;
}

}  // namespace allot::web
