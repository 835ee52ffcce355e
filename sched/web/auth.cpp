#include "web/auth.h"

#include "base/address.h"
#include "base/digest.h"
#include "base/text.h"
#include "web/route.h"

namespace allot::web {
namespace {

// As a bearer token, or as the password of any user name.
bool gives_password(std::string_view authorization, std::string_view password) {
  const std::string scheme = lower(authorization.substr(0, authorization.find(' ')));
  const std::string_view given = trim(after(authorization, " "));
  if (scheme == "bearer") return same_secret(given, password);
  return scheme == "basic" && same_secret(after(from_base64(given), ":"), password);
}

}  // namespace

std::optional<http::Response> refuse_unless_admin(const http::Exchange& exchange,
                                                  const config::Project& project) {
  // Before the password is asked for, so that a browser never sends it.
  if (!exchange[clear_text_mark].empty() && !is_loopback_address(exchange["REMOTE_ADDR"])) {
    return plain_text(403,
                      "This page is served only over HTTPS or to loopback. Open it at 127.0.0.1 on "
                      "the server, or through an SSH tunnel.");
  }
  const std::string& password = project.options.status_password;
  if (password.empty())
    return plain_text(403, "This page is closed. <allot_status_password> in config.xml opens it.");
  if (gives_password(exchange["HTTP_AUTHORIZATION"], password)) return std::nullopt;
  http::Response response =
      plain_text(401, "Give any user name, and the <allot_status_password> of config.xml.");
  response.headers = "WWW-Authenticate: Basic realm=\"Allot\", charset=\"UTF-8\"\r\n";
  return response;
}

}  // namespace allot::web
