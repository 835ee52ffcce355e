#include "stack/client.h"

#include <fmt/format.h>

#include "base/text.h"
#include "db/admin.h"
#include "project/users.h"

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

}  // namespace

Command client_command(db::Connection& connection, const config::Project& project,
                       const std::string& name) {
  const std::string& url = project.options.master_url;
  const fs::path folder = project.directory / "clients" / name;
  if (!fs::exists(folder / account_file(url))) {
    const std::string email = name + "@localhost";
    const auto known = db::find_account(connection, email);
    const UserRecord user = known ? *known : project::add_user(connection, email, name);
    write_file(folder / "cc_config.xml", client_options);
    write_file(folder / "global_prefs_override.xml", client_preferences);
    fs::permissions(folder, fs::perms::owner_all);
    write_file(folder / account_file(url),
               fmt::format("<account>\n<master_url>{}</master_url>\n"
                           "<authenticator>{}</authenticator>\n</account>\n",
                           url, user.authenticator),
               owner_only);
  }
  return {.arguments = {"boinc", "--dir", folder, "--no_info_fetch", "--no_gui_rpc",
                        "--allow_multiple_clients"},
          .directory = folder};
}

}  // namespace allot::stack
