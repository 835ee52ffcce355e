#include "remote/login.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iostream>

#include <fmt/ranges.h>
#include <unistd.h>

#include "base/address.h"
#include "base/text.h"
#include "cli/output.h"
#include "project/init.h"
#include "remote/link.h"

namespace allot::remote {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return std::string(trim(value != nullptr ? value : ""));
}

fs::path login_file() { return user_folder("XDG_CONFIG_HOME", ".config") / "login.json"; }

std::optional<Login> saved_login() {
  if ((variable("HOME") + variable("XDG_CONFIG_HOME")).empty()) return std::nullopt;
  const fs::path file = login_file();
  if (std::error_code unreadable; !fs::exists(file, unreadable)) return std::nullopt;
  try {
    const api::Json json = api::Json::parse(read_file(file));
    return Login{json.at("url"), json.at("key"), json.at("ca_file").get<std::string>()};
  } catch (const api::Json::exception&) {
    // The parser's message would quote the key.
    throw std::runtime_error(file.string() + " is damaged; run `allot login URL` again");
  }
}

Login completed(Login login) {
  login.url = safe_url(login.url);
  if (const std::string file = variable("ALLOT_CA_FILE");
      !file.empty() && login.authorities.empty())
    login.authorities = fs::absolute(file);
  if (!login.authorities.empty() && !fs::exists(login.authorities))
    throw std::runtime_error(
        fmt::format("the certificate {} is gone; put it back, or run `allot login` again",
                    login.authorities.string()));
  if (login.key.empty())
    throw std::runtime_error(
        fmt::format("there is no key for {0}; set ALLOT_KEY, or run `allot login {0}`", login.url));
  if (!std::ranges::all_of(login.key, [](unsigned char c) { return std::isgraph(c) != 0; }))
    throw std::runtime_error(
        "the key holds a blank or an odd character; it is usually 32 hex digits");
  return login;
}

std::string key_from_user() {
  if (std::string key = variable("ALLOT_KEY"); !key.empty()) return key;
  std::string line;
  if (isatty(STDIN_FILENO) == 0) {
    std::getline(std::cin, line);
  } else if (const char* typed = getpass("Account key: ")) {
    line = typed;
  }
  return std::string(trim(line));
}

}  // namespace

fs::path user_folder(const char* variable_name, const char* usual) {
  if (const std::string named = variable(variable_name); !named.empty())
    return fs::path(named) / "allot";
  if (variable("HOME").empty())
    throw std::runtime_error(fmt::format("neither HOME nor {} is set", variable_name));
  return fs::path(variable("HOME")) / usual / "allot";
}

std::string safe_url(const std::string& url) {
  project::MasterUrl parts(contains(url, "://") ? url : "https://" + url);
  if (parts.path.ends_with(api::folder)) parts.path.resize(parts.path.size() - api::folder.size());
  if (parts.secure || is_loopback_address(parts.host) || lower(parts.host) == "localhost")
    return parts.text();
  throw std::invalid_argument(fmt::format(
      "your key would travel to {} in the clear. Use the project's https:// URL, or an SSH tunnel "
      "and http://127.0.0.1:PORT{}",
      parts.text(), parts.path));
}

std::optional<Login> login_for(const cli::Context& context) {
  if (!context.directory.empty()) return std::nullopt;
  const std::string server = variable("ALLOT_SERVER");
  if (server.empty() && (!variable("BOINC_PROJECT_DIR").empty() ||
                         fs::exists(config::find_project_directory() / "config.xml")))
    return std::nullopt;
  std::optional<Login> login = saved_login();
  // A key that was saved for one server never goes to another.
  if (!server.empty() && (!login || login->url != safe_url(server))) login = Login{server};
  if (!login) return std::nullopt;
  if (const std::string key = variable("ALLOT_KEY"); !key.empty()) login->key = key;
  return completed(*login);
}

void log_in(const cli::Context& context, const std::string& url, const fs::path& authorities) {
  const Login login = completed({safe_url(url), key_from_user(),
                                 authorities.empty() ? fs::path() : fs::absolute(authorities)});
  const api::Json account = Link(login).ask({api::Operation::account});
  const api::Json saved{
      {"url", login.url}, {"key", login.key}, {"ca_file", login.authorities.string()}};
  write_file(login_file(), saved.dump(2) + '\n', owner_only);
  print(
      context, account,
      printable(fmt::format("Logged in to {} as {}. Your apps: {}.", login.url,
                            account.at("email").get<std::string>(),
                            account.at("apps").empty()
                                ? "none yet"
                                : fmt::to_string(fmt::join(
                                      account.at("apps").get<std::vector<std::string>>(), ", ")))));
}

void log_out(const cli::Context& context) {
  const bool was_in = fs::remove(login_file());
  print(context, {{"logged_out", was_in}},
        was_in ? "The saved key has been removed." : "No key was saved.");
}

}  // namespace allot::remote
