#include "stack/https.h"

#include <stdexcept>

#include "base/text.h"
#include "project/init.h"
#include "stack/servers.h"
#include "web/site.h"

namespace allot::stack {
namespace {

// lego keeps its account's key here too.
constexpr const char* acme_folder = "acme";

std::string certified_host(const config::Project& project) {
  return lower(project::MasterUrl(project.options.master_url).host);
}

}  // namespace

bool needs_certificate(const config::Project& project) {
  return project::has_private_web_server(project) &&
         project::MasterUrl(project.options.master_url).secure;
}

bool uses_acme(const config::Project& project) {
  return needs_certificate(project) && project.options.certificate_file.empty();
}

bool awaits_certificate(const config::Project& project) {
  return needs_certificate(project) && !fs::exists(project.directory / web::served_certificate);
}

Certificate original_certificate(const config::Project& project) {
  const std::string host = certified_host(project);
  if (uses_acme(project)) {
    const fs::path issued = project.directory / acme_folder / "certificates";
    return {issued / (host + ".crt"), issued / (host + ".key"), host};
  }
  const std::string& chain = project.options.certificate_file;
  const std::string& key = project.options.certificate_key_file;
  return {project.directory / chain, project.directory / (key.empty() ? chain : key), host};
}

bool serve_certificate(const config::Project& project, const Certificate& certificate) {
  const fs::path served = project.directory / web::served_certificate;
  if (fs::exists(served) && read_file(served) == certificate.pem) return false;
  write_file(served, certificate.pem, owner_only);
  return true;
}

bool is_order_due(const config::Project& project, TimePoint now) {
  if (!uses_acme(project)) return false;
  try {
    const Certificate issued = original_certificate(project);
    return 3 * (issued.end - now) < issued.end - issued.start;
  } catch (const std::runtime_error&) {
    return true;
  }
}

// "run" serves for a renewal too. Unlike "renew" it needs no sound earlier certificate.
Process order_certificate(const config::Project& project) {
  const config::Options& options = project.options;
  const std::string host = certified_host(project);
  const fs::path folder = project.directory / acme_folder;
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);
  fs::create_directories(project.directory / web::challenge_folder);
  const std::string email = options.acme_email.empty() ? "hostmaster@" + host : options.acme_email;
  return Process(
      {.arguments = {"lego", "--server=" + options.acme_server, "--accept-tos", "--email=" + email,
                     "--domains=" + host, std::string("--path=") + acme_folder, "--http",
                     "--http.webroot=" + std::string(web::challenge_folder), "run"},
       .directory = project.directory,
       .output = log_of(project.directory, "lego")});
}

}  // namespace allot::stack
