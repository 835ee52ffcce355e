#include "stack/web_front.h"

#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include "project/init.h"
#include "stack/https.h"
#include "stack/network.h"
#include "stack/nginx.h"
#include "stack/servers.h"
#include "web/site.h"

namespace allot::stack {
namespace {

std::vector<std::string> addresses_for(const project::MasterUrl& url) {
  if (url.is_loopback() && url.has_numeric_host()) return {url.host};
  std::vector<std::string> addresses{url.is_loopback() ? "127.0.0.1" : "0.0.0.0"};
  const std::string ipv6 = url.is_loopback() ? "::1" : "::";
  if (!try_port(ipv6, 0)) addresses.push_back(ipv6);
  return addresses;
}

web::PrivateSite site_of(const config::Project& project) {
  const project::MasterUrl url(project.options.master_url);
  web::PrivateSite site{.socket = scheduler_socket, .addresses = addresses_for(url)};
  if (url.secure) {
    const int chosen = project.options.http_port;
    site.redirecting_port = chosen == 0 && uses_acme(project) ? 80 : chosen;
    site.awaits_certificate = awaits_certificate(project);
  }
  return site;
}

std::string cure_for(std::error_code error, int port) {
  if (error == std::errc::permission_denied) {
    return fmt::format(
        "Only a privileged program may have it. Run the project under /var/lib/allot with the "
        "system unit, as in `sudo systemctl enable --now allot@NAME`, or let every user have the "
        "port with `sudo sysctl net.ipv4.ip_unprivileged_port_start={}`.",
        port);
  }
  return fmt::format(
      "Stop the program that `sudo ss -ltnp sport = :{}` names{}, or use another port. It may be "
      "another copy of this project.",
      port,
      port == 80 ? " (for Debian's own nginx, type `sudo systemctl disable --now nginx`)" : "");
}

}  // namespace

void require_web_ports(const config::Project& project) {
  stop_orphaned_nginx(project.directory, record_of(project.directory, web_service));
  const web::PrivateSite site = site_of(project);
  // The lower first, since the cure for that one covers both.
  for (const int port :
       std::set{project::MasterUrl(project.options.master_url).port, site.redirecting_port}) {
    for (const std::string& address : site.addresses) {
      if (const std::error_code error = try_port(address, port)) {
        throw std::runtime_error(fmt::format("nginx cannot have port {}: {}. {}", port,
                                             error.message(), cure_for(error, port)));
      }
    }
  }
}

Process start_web_front(const config::Project& project) {
  require_web_ports(project);
  return start_nginx(project.directory, web::private_site(project, site_of(project)),
                     log_of(project.directory, web_service),
                     record_of(project.directory, web_service));
}

bool is_web_front_current(const config::Project& project) {
  return is_nginx_configured(project.directory, web::private_site(project, site_of(project)));
}

void reload_web_front(const config::Project& project) {
  configure_nginx(project.directory, web::private_site(project, site_of(project)));
  if (const pid_t id = recorded_process(record_of(project.directory, web_service)))
    kill(id, SIGHUP);
}

}  // namespace allot::stack
