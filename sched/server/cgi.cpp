#include "server/cgi.h"

#include <cstdio>
#include <cstdlib>

#include "server/routes.h"
#include "server/worker.h"

namespace allot::server {

void serve_cgi(const fs::path& project_directory) {
  service::Scheduler scheduler(project_directory, service::Scheduler::Lifetime::one_request);
  const std::string response =
      Routes(scheduler, 1)
          .respond(
              {.variable = [](const char* name) { return std::getenv(name); },
               .read =
                   [](std::span<char> to) { return std::fread(to.data(), 1, to.size(), stdin); }});
  std::fwrite(response.data(), 1, response.size(), stdout);

  // Letting go of the output ends the reply, so the client does not wait for the duties.
  if (std::freopen("/dev/null", "w", stdout) == nullptr) return;
  scheduler.run_duties();
  Worker(scheduler).step();
}

}  // namespace allot::server
