#include "rpc/hosts/links.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/digest.h"
#include "base/text.h"
#include "rpc/hosts/identify.h"

namespace allot::rpc {

// One pass, so that a name which looks like a macro stays a name.
std::string personal_links(const config::Project& project, const Account& account, bool weak) {
  const UserRecord& user = account.user;
  // It opens the account's private messages.
  const std::string rss_key = fmt::format(
      "{}_{}", number(user.id), md5_hex(user.authenticator + user.password_hash + "notify_rss"));
  const std::map<std::string_view, std::string> macros{
      {"<authenticator/>", weak ? weak_key(user) : user.authenticator},
      {"<weak_auth/>", weak_key(user)},
      {"<rss_auth/>", weak ? "" : rss_key},
      {"<userid/>", std::to_string(number(user.id))},
      {"<user_name/>", user.name},
      {"<hostid/>", std::to_string(number(account.host.id))},
      {"<teamid/>", std::to_string(user.team_id)},
      {"<team_name/>", user.team_name},
      {"<master_url/>", project.options.master_url},
      {"<project_name/>", project.options.long_name}};

  std::string text;
  for (std::string_view rest = project.aux.gui_urls; !rest.empty();) {
    const std::size_t end =
        rest.starts_with('<') ? std::min(rest.find('>'), rest.size() - 1) + 1 : rest.find('<');
    const std::string_view piece = rest.substr(0, end);
    rest.remove_prefix(piece.size());
    if (piece == "<ifteam>" && user.team_id == 0) {
      rest = after(rest, "</ifteam>");
    } else if (const auto macro = macros.find(piece); macro != macros.end()) {
      text += xml::escape(macro->second);
    } else {
      text += piece;
    }
  }
  return text;
}

}  // namespace allot::rpc
