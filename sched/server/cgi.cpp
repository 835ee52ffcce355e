#include "server/cgi.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "daemons/runner.h"
#include "web/router.h"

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
  rpc::Handler scheduler(project_directory, rpc::Handler::Lifetime::one_request);
  std::size_t bytes_read = 0;
  const http::Exchange exchange{.variable = [](const char* name) { return std::getenv(name); },
                                .read =
                                    [&](std::span<char> to) {
                                      const std::size_t got =
                                          std::fread(to.data(), 1, to.size(), stdin);
                                      bytes_read += got;
                                      return got;
                                    }};
  const std::string response = web::Routes(scheduler, 1).respond(exchange);
  std::fwrite(response.data(), 1, response.size(), stdout);

  // Letting go of the output ends the reply, so the client does not wait for the duties.
  if (std::freopen("/dev/null", "w", stdout) == nullptr) return;
  if (!exchange.is_get()) skip_rest(exchange, bytes_read);
  scheduler.run_duties();
  daemons::Worker(scheduler).step();
}

}  // namespace allot::server
