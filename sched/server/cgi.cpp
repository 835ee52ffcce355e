#include "server/cgi.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "daemons/life_cycle.h"
#include "daemons/periodic_tasks.h"

namespace allot::server {
namespace {

// Apache takes a body that is left unread for a fault of ours, and drops the reply. Past the length
// that was announced, the input need not end.
void skip_rest(const http::Exchange& exchange, const std::size_t& bytes_read) {
  constexpr std::size_t most = std::size_t{1} << 30U;
  const std::size_t size = std::min(exchange.announced_size().value_or(most), most);
  std::array<char, 65536> rest;  // NOLINT(*-member-init): never read.
  while (bytes_read < size &&
         exchange.read(std::span(rest).first(std::min(rest.size(), size - bytes_read))) > 0) {
  }
}

}  // namespace

void serve_cgi(const fs::path& project_directory) {
  Instance instance(project_directory, rpc::Lifetime::one_request);
  std::size_t bytes_read = 0;
  const http::Exchange exchange{.variable = [](const char* name) { return std::getenv(name); },
                                .read =
                                    [&](std::span<char> to) {
                                      const std::size_t got =
                                          std::fread(to.data(), 1, to.size(), stdin);
                                      bytes_read += got;
                                      return got;
                                    }};
  instance.router.respond(exchange, [](const http::Response& response) {
    response.write([&](std::string_view bytes) {
      if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) < bytes.size() && response.stream)
        throw_errno("the reader has gone");
    });
  });

  // Letting go of the output ends the reply, so the client does not wait for the rest.
  if (std::freopen("/dev/null", "w", stdout) == nullptr) return;
  if (!exchange.is_get()) skip_rest(exchange, bytes_read);
  run_periodic_tasks(instance);
  instance.runner.step(daemons::life_cycle_work, instance.scheduler.database());
}

// A request that never reached the database has nothing to add but its count.
void run_periodic_tasks(Instance& instance) {
  db::Database& database = instance.scheduler.database();
  const bool reached_database = database.is_open();
  instance.runner.save_record(database);
  if (reached_database) instance.runner.step(daemons::periodic_work, database);
}

}  // namespace allot::server
