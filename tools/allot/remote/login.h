// Which server the commands on batches go to, and with which key.
#pragma once

#include <optional>
#include <string>

#include "cli/session.h"

namespace allot::remote {

struct Login {
  std::string url;  // The project's, with a slash at its end.
  std::string key;
  fs::path authorities;  // Certificates to trust in place of the system's.
};

// Throws unless it is a project's URL to which a key may be sent: by HTTPS, or to loopback.
[[nodiscard]] std::string safe_url(const std::string& url);

// Nothing if a command is for a project on this machine. The first of these decides: --project,
// ALLOT_SERVER, a project's folder that is found as usual, and what `allot login` has saved.
[[nodiscard]] std::optional<Login> login_for(const cli::Context& context);

// The key comes from ALLOT_KEY, or else from standard input. It is tried before it is saved.
void log_in(const cli::Context& context, const std::string& url, const fs::path& authorities);
void log_out(const cli::Context& context);

// A folder of the user's, by the variable that names it and its usual place in the home folder.
[[nodiscard]] fs::path user_folder(const char* variable, const char* usual);

}  // namespace allot::remote
