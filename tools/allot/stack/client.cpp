#include "stack/client.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/xml.h"
#include "base/xml_writer.h"
#include "db/allot/trust.h"
#include "db/stock/accounts.h"
#include "db/stock/admin.h"
#include "project/accounts/users.h"
#include "stack/https.h"
#include "web/site.h"

namespace allot::stack {
namespace {

constexpr std::string_view client_options =
#include "embedded/client_options.inc"
    ;
constexpr std::string_view client_preferences =
#include "embedded/client_preferences.inc"
    ;

// The client finds an account by this name, and so the key need not be on its command line.
std::string account_file(const std::string& url) {
  std::string name = replace_all(replace_all(after(url, "://"), ":", "_"), "/", "_");
  name = replace_all(name, "~", "_");
  if (name.ends_with('_')) name.pop_back();
  return fmt::format("account_{}.xml", name);
}

// Anybody can sign up under the usual address or name first, and must not be trusted for that.
UserRecord account_for(db::Connection& connection, const std::string& client) {
  for (std::string name = client;; name = fmt::format("{}_{:.8}", client, random_token())) {
    const auto known = db::find_account(connection, name + "@localhost");
    try {
      const UserRecord user =
          known ? *known : project::add_user(connection, name + "@localhost", name);
      if (project::has_password(user)) continue;
      db::trust_unless_decided(connection, user.id, current_time());
      return user;
    } catch (const project::AccountError&) {
      if (name != client) throw;
    }
  }
}

}  // namespace

Command client_command(db::Connection& connection, const config::Project& project,
                       const std::string& name) {
  const std::string& url = project.options.master_url;
  const fs::path folder = project.directory / "clients" / name;
  if (!fs::exists(folder / account_file(url))) {
    const UserRecord user = account_for(connection, name);
    write_file(folder / "cc_config.xml", client_options);
    write_file(folder / "global_prefs_override.xml", client_preferences);
    fs::permissions(folder, fs::perms::owner_all);
    write_file(folder / account_file(url),
               xml::parent("account", xml::element("master_url", url) +
                                          xml::element("authenticator", user.authenticator)),
               owner_only);
  }
  // A client believes the certificates in this file, and the project's own may be self-signed.
  if (const fs::path trusted = folder / "ca-bundle.crt";
      needs_certificate(project) && !fs::exists(fs::symlink_status(trusted)))
    fs::create_symlink(fs::path("../..") / web::served_certificate, trusted);
  // The socket is for boinccmd. A client with no socket to watch also sleeps a second after each
  // 64 kB of a large file that it checks.
  return {.arguments = {"boinc", "--dir", folder, "--no_info_fetch", "--gui_rpc_unix_domain",
                        "--allow_multiple_clients"},
          .directory = folder};
}

void trust_local_clients(db::Connection& connection, const config::Project& project) {
  const fs::path clients = project.directory / "clients";
  if (!fs::is_directory(clients)) return;
  for (const fs::directory_entry& client : fs::directory_iterator(clients)) {
    const fs::path file = client.path() / account_file(project.options.master_url);
    if (!fs::exists(file)) continue;
    const std::string text = read_file(file);
    const std::string key = xml::Document(text).top()["account"]["authenticator"].text();
    for (const UserRecord& user : db::find_users(connection, {&key, 1}, {})) {
      if (user.authenticator == key && !project::has_password(user))
        db::trust_unless_decided(connection, user.id, current_time());
    }
  }
}

}  // namespace allot::stack
