#include "web/router.h"

#include <algorithm>

#include "project/files/uploads.h"
#include "rpc/origin.h"
#include "web/account_pages.h"

namespace allot::web {
namespace {

constexpr std::size_t longest_form = 8192;

// One of a limited number, if any was free.
class Seat {
 public:
  explicit Seat(std::atomic<int>& free) : free_(free), taken_(free_-- > 0) {}
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat() { ++free_; }

  explicit operator bool() const { return taken_; }

 private:
  std::atomic<int>& free_;
  bool taken_;
};

bool is_upload(const http::Exchange& exchange) {
  return exchange.path().ends_with("/file_upload_handler") && !exchange.is_get();
}

}  // namespace

Routes::Routes(rpc::Handler& scheduler, int threads)
    : scheduler_(scheduler),
      page_seats_(std::max(4, threads)),
      account_seats_(std::max(1, threads / 8)) {}

bool Routes::may_wait(const http::Exchange& exchange) {
  return exchange.is_get() || exchange.path().ends_with(".php") || is_upload(exchange);
}

std::string Routes::respond(const http::Exchange& exchange) {
  const std::optional<http::Response> response = serve_aside(exchange);
  return response ? response->text() : scheduler_.respond(exchange).text();
}

void Routes::respond(const http::Exchange& exchange, const http::Deliver& deliver) {
  if (const std::optional<http::Response> response = serve_aside(exchange)) {
    deliver(*response);
  } else {
    scheduler_.respond(exchange, deliver);
  }
}

std::optional<http::Response> Routes::serve_aside(const http::Exchange& exchange) {
  const std::string_view path = exchange.path();
  if (path.ends_with(".php")) {
    const auto project = scheduler_.project();
    if (project && is_account_page(*project, path)) return account(*project, exchange);
  }
  if (is_upload(exchange)) return upload(scheduler_.project().get(), exchange);
  if (exchange.is_get()) return page(exchange);
  return std::nullopt;
}

http::Response Routes::page(const http::Exchange& exchange) {
  const Seat seat(page_seats_);
  if (seat) return scheduler_.respond(exchange);
  return {"text/plain; charset=utf-8", "the server is busy\n", 503, "Cache-Control: no-store\r\n"};
}

// The stock daemons have uses for uploads that belong to no result, and remove stale ones.
db::UploadNeed Routes::need_for_upload(const config::Project& project, const std::string& name) {
  const config::Options& options = project.options;
  if (!options.life_cycle) return db::UploadNeed::awaited;
  const std::scoped_lock lock(uploads_mutex_);
  // A kept connection may have died of old age.
  for (bool was_open = uploads_database_.is_open();; was_open = false) {
    try {
      return db::need_for_upload(uploads_database_.open(options.database, options.database_timeout),
                                 name);
    } catch (const db::Error&) {
      uploads_database_.close();
      if (!was_open) throw;
    }
  }
}

http::Response Routes::upload(const config::Project* project, const http::Exchange& exchange) {
  using Status = project::UploadReply::Status;
  const auto need_for = [&](const std::string& name) { return need_for_upload(*project, name); };
  const project::UploadReply reply =
      project != nullptr ? project::receive_upload(*project, exchange.read, need_for)
                         : project::UploadReply{Status::try_later, "the server is busy"};
  if (reply.status != Status::done) {
    scheduler_.log().line(
        "{}[upload] [IP {}] refused: {}", reply.cause.empty() ? "" : "[CRITICAL] ",
        rpc::origin_of(exchange, project), reply.cause.empty() ? reply.message : reply.cause);
  }
  return {"text/plain", reply.text()};
}

http::Response Routes::account(const config::Project& project, const http::Exchange& exchange) {
  http::Response response{"text/xml", account_page_unavailable(), 200,
                          "Cache-Control: no-store\r\n"};
  http::Form form = http::decode_form(exchange["QUERY_STRING"]);
  if (exchange["REQUEST_METHOD"] == "POST")
    form.merge(http::decode_form(exchange.body(longest_form)));
  const Seat seat(account_seats_);  // Only now, so that a slow sender holds none.
  if (!seat) return response;
  try {
    db::Connection connection(project.options.database, project.options.database_timeout);
    response.body = account_page(connection, project, exchange.path(), form);
  } catch (const db::Error& error) {
    // The server's own words may quote a key.
    scheduler_.log().line("[CRITICAL] {} failed with database error {}", exchange.path(),
                          error.code());
  }
  return response;
}

}  // namespace allot::web
