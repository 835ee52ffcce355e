#include "web/account_pages.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/xml.h"
#include "db/stock/admin.h"
#include "project/accounts/users.h"
#include "project/init.h"

namespace allot::web {
namespace {

constexpr auto page_names = std::to_array<std::string_view>(
    {"get_project_config.php", "create_account.php", "lookup_account.php"});

std::string element(std::string_view name, const auto& value) {
  return fmt::format("<{0}>{1}</{0}>\n", name, xml::escape(fmt::to_string(value)));
}

std::string parent_element(std::string_view name, std::string_view children) {
  return fmt::format("<{0}>\n{1}</{0}>\n", name, children);
}

std::string refusal_page(const project::AccountError& error) {
  return parent_element(
      "error", element("error_num", error.code()) + element("error_msg", valid_utf8(error.what())));
}

std::string field_of(const http::Form& form, std::string_view name) {
  const auto found = form.find(name);
  return found == form.end() ? "" : valid_utf8(std::string(trim(found->second)));
}

bool takes_new_accounts(const config::Options& options) {
  return !options.accounts_closed && !options.account_rpc_closed && !options.accounts_need_consent;
}

std::string project_config(db::Connection& connection, const config::Project& project) {
  const config::Options& options = project.options;
  std::string platforms;
  for (const db::OfferedPlatform& platform : db::offered_platforms(connection)) {
    platforms += parent_element(
        "platform",
        element("platform_name", platform.name) + element("user_friendly_name", platform.title) +
            (platform.plan_class.empty() ? "" : element("plan_class", platform.plan_class)));
  }
  std::string text =
      element("name", options.long_name) + element("master_url", options.master_url) +
      element("web_rpc_url_base", options.master_url) + element("web_stopped", 0) +
      element("sched_stopped", fs::exists(project.directory / "stop_sched") ? 1 : 0) +
      element("min_passwd_length", options.min_password_length);
  if (options.scheduling.min_client_version > 0)
    text += element("min_client_version", options.scheduling.min_client_version);
  if (!takes_new_accounts(options)) text += "<account_creation_disabled/>\n";
  return parent_element("project_config", text + parent_element("platforms", platforms));
}

std::string key_page(const UserRecord& user) {
  return parent_element("account_out", element("authenticator", user.authenticator));
}

std::string look_up_account(db::Connection& connection, const http::Form& form) {
  const auto user = db::find_account(connection, lower(field_of(form, "email_addr")));
  if (!user)
    throw project::AccountError(project::AccountError::not_found,
                                "No account has this e-mail address.");
  const std::string passwd_hash = field_of(form, "passwd_hash");
  if (passwd_hash.empty()) return parent_element("account_out", "<success/>\n");
  if (!project::is_users_passwd_hash(*user, passwd_hash))
    throw project::AccountError(project::AccountError::bad_password, "The password is wrong.");
  return key_page(*user);
}

// The stock pages show names as they are stored, so these are the names that they would take.
void require_showable(const std::string& name) {
  const auto is_special = [](unsigned char c) {
    return c < ' ' || contains("<>&\"'", std::string(1, static_cast<char>(c)));
  };
  if (name.empty() || name.size() > 191 || to_number(name) ||
      std::ranges::any_of(name, is_special)) {
    throw project::AccountError(
        project::AccountError::bad_name,
        "A name must not be empty, be a number, or hold quotes, ampersands or angle brackets.");
  }
}

std::string create_account(db::Connection& connection, const config::Options& options,
                           const http::Form& form) {
  if (!takes_new_accounts(options)) {
    throw project::AccountError(
        project::AccountError::other,
        options.accounts_closed
            ? "This project takes no new accounts."
            : "Make your account on the project's web site, and then try again.");
  }
  const std::string email = lower(field_of(form, "email_addr"));
  const std::string passwd_hash = field_of(form, "passwd_hash");
  if (passwd_hash.size() != 32)
    throw project::AccountError(project::AccountError::other,
                                "The password's hash must have 32 digits.");
  if (const auto user = db::find_account(connection, email)) {
    if (project::is_users_passwd_hash(*user, passwd_hash)) return key_page(*user);
    throw project::AccountError(project::AccountError::duplicate,
                                "An account with this e-mail address has another password.");
  }
  const std::string name = field_of(form, "user_name");
  require_showable(name);
  return key_page(project::add_user(connection, email, name, passwd_hash));
}

}  // namespace

bool is_account_page(const config::Project& project, std::string_view path) {
  return std::ranges::any_of(page_names, [&](std::string_view name) {
    if (!path.starts_with('/') || !path.ends_with(name)) return false;
    return path.substr(1) ==
           after(after(project::under(project.options.master_url, name), "://"), "/");
  });
}

std::string account_page(db::Connection& connection, const config::Project& project,
                         std::string_view path, const http::Form& form) {
  try {
    if (path.ends_with(page_names[0])) return project_config(connection, project);
    if (path.ends_with(page_names[1])) return create_account(connection, project.options, form);
    return look_up_account(connection, form);
  } catch (const project::AccountError& error) {
    return refusal_page(error);
  }
}

std::string account_page_unavailable() {
  return refusal_page(
      {project::AccountError::project_down, "The project cannot answer now. Try again later."});
}

}  // namespace allot::web
