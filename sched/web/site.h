// What a web server must be told in order to serve a whole project.
//
// Clients and browsers put keys, password hashes and tokens into the query of any path. So these
// lines keep every query and every referrer out of the web server's logs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/project.h"

namespace allot::web {

// Both are relative to the project's folder. The first holds the certificates and their key.
inline constexpr std::string_view served_certificate = "run/tls.pem";
inline constexpr std::string_view challenge_folder = "run/acme";

struct PrivateSite {
  std::string socket;                  // The scheduler's.
  std::vector<std::string> addresses;  // To listen on, such as "0.0.0.0" and "::".
  int redirecting_port = 0;            // For plain HTTP beside HTTPS, or 0.
  bool awaits_certificate = false;     // If so, only that port is served.
};

// The inside of an nginx's `http` block, with paths from the project's folder.
[[nodiscard]] std::string private_site(const config::Project& project, const PrivateSite& site);

// Lines for the admin's own server, whichever <allot_web_server> names.
[[nodiscard]] std::string own_site(const config::Project& project);

}  // namespace allot::web
