#include <csignal>
#include <cstdlib>
#include <string>

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "base/program.h"
#include "config/project.h"
#include "server/cgi.h"
#include "server/fastcgi.h"
#include "server/listener.h"

namespace {

int run(int argc, char** argv) {
  using namespace allot;
  std::string address;
  int threads = 64;

  CLI::App app(
      "The Allot scheduler for a BOINC project.\n\n"
      "With --listen, or with a listening socket as descriptor 0, it is a FastCGI server.\n"
      "Otherwise it answers one CGI request. The project's folder is BOINC_PROJECT_DIR, or\n"
      "whichever of . and .. holds config.xml.",
      "allot-sched");
  app.set_version_flag("--version", ALLOT_VERSION);
  app.add_option("--listen", address,
                 "HOST:PORT, :PORT for loopback, or the path of a unix socket");
  app.add_option("--threads", threads, "The most requests to parse, or pages to make, at once")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  // Under CGI a web server makes arguments out of the query string, which anybody can write.
  if (std::getenv("GATEWAY_INTERFACE") == nullptr) CLI11_PARSE(app, argc, argv);

  std::signal(SIGPIPE, SIG_IGN);
  const fs::path project = config::find_project_directory();
  if (!address.empty()) {
    server::serve_fastcgi(project, server::listen_on(address), threads);
  } else if (server::is_listening_socket(STDIN_FILENO)) {
    server::serve_fastcgi(project, Descriptor(STDIN_FILENO), threads);
  } else if (isatty(STDIN_FILENO) != 0) {
    fmt::print(stderr, "{}", app.help());
    return EXIT_FAILURE;
  } else {
    // The web server's SIGTERM must not cut a reply off after its commit.
    std::signal(SIGTERM, SIG_IGN);
    server::serve_cgi(project);
  }
  return EXIT_SUCCESS;
}

}  // namespace

int main(int argc, char** argv) { return allot::run_program("allot-sched", run, argc, argv); }
