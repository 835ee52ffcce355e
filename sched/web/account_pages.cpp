#include "web/account_pages.h"

#include <algorithm>

#include "base/text.h"
#include "base/xml_writer.h"
#include "db/stock/admin.h"
#include "project/accounts/users.h"

namespace allot::web {
namespace {

using project::AccountError;

std::string refusal_page(const AccountError& error) {
  xml::Writer out;
  out.open("error");
  out.field("error_num", error.code());
  out.field("error_msg", valid_utf8(error.what()));
  out.close("error");
  return std::move(out).take();
}

std::string field_of(const http::Form& form, std::string_view name) {
  const auto found = form.find(name);
  return found == form.end() ? "" : valid_utf8(std::string(trim(found->second)));
}

bool takes_new_accounts(const config::Options& options) {
  return !options.accounts_closed && !options.account_rpc_closed && !options.accounts_need_consent;
}

std::string project_config(db::Connection& connection, const PageRequest& request) {
  const config::Options& options = request.project.options;
  xml::Writer out;
  out.open("project_config");
  out.field("name", options.long_name);
  out.field("master_url", options.master_url);
  out.field("web_rpc_url_base", options.master_url);
  out.field("web_stopped", 0);
  out.field("sched_stopped", request.services.project.is_stopped());
  out.field("min_passwd_length", options.min_password_length);
  if (options.scheduling.min_client_version > 0)
    out.field("min_client_version", options.scheduling.min_client_version);
  out.flag("account_creation_disabled", !takes_new_accounts(options));
  out.open("platforms");
  for (const db::OfferedPlatform& platform : db::offered_platforms(connection)) {
    out.open("platform");
    out.field("platform_name", platform.name);
    out.field("user_friendly_name", platform.title);
    if (!platform.plan_class.empty()) out.field("plan_class", platform.plan_class);
    out.close("platform");
  }
  out.close("platforms");
  out.close("project_config");
  return std::move(out).take();
}

// Without a key, it says only that the account exists.
std::string key_page(const std::string& key) {
  xml::Writer out;
  out.open("account_out");
  out.flag("success", key.empty());
  if (!key.empty()) out.field("authenticator", key);
  out.close("account_out");
  return std::move(out).take();
}

std::string look_up_account(db::Connection& connection, const PageRequest& request) {
  const http::Form& form = request.form;
  const auto user = db::find_account(connection, lower(field_of(form, "email_addr")));
  if (!user) throw AccountError(AccountError::not_found, "No account has this e-mail address.");
  const std::string passwd_hash = field_of(form, "passwd_hash");
  if (passwd_hash.empty()) return key_page("");
  if (!project::is_users_passwd_hash(*user, passwd_hash))
    throw AccountError(AccountError::bad_password, "The password is wrong.");
  return key_page(user->authenticator);
}

// The stock pages show names as they are stored, so these are the names that they would take.
void require_showable(const std::string& name) {
  const auto is_special = [](unsigned char c) {
    return c < ' ' || contains("<>&\"'", std::string(1, static_cast<char>(c)));
  };
  if (name.empty() || name.size() > 191 || to_number(name) ||
      std::ranges::any_of(name, is_special)) {
    throw AccountError(
        AccountError::bad_name,
        "A name must not be empty, be a number, or hold quotes, ampersands or angle brackets.");
  }
}

std::string sign_up(db::Connection& connection, const PageRequest& request) {
  const config::Options& options = request.project.options;
  const http::Form& form = request.form;
  if (!takes_new_accounts(options)) {
    throw AccountError(AccountError::other,
                       options.accounts_closed
                           ? "This project takes no new accounts."
                           : "Make your account on the project's web site, and then try again.");
  }
  const std::string email = lower(field_of(form, "email_addr"));
  const std::string passwd_hash = field_of(form, "passwd_hash");
  if (passwd_hash.size() != 32)
    throw AccountError(AccountError::other, "The password's hash must have 32 digits.");
  if (const auto user = db::find_account(connection, email)) {
    if (project::is_users_passwd_hash(*user, passwd_hash)) return key_page(user->authenticator);
    throw AccountError(AccountError::duplicate,
                       "An account with this e-mail address has another password.");
  }
  const std::string name = field_of(form, "user_name");
  require_showable(name);
  return key_page(project::add_user(connection, email, name, passwd_hash).authenticator);
}

http::Response account_response(const PageRequest& request,
                                std::string (*make)(db::Connection&, const PageRequest&)) {
  const config::Options& options = request.project.options;
  try {
    if (const Seat seat(request.services.password_seats); seat) {
      db::Connection connection(options.database, options.database_timeout);
      return {"text/xml", make(connection, request)};
    }
  } catch (const AccountError& error) {
    return {"text/xml", refusal_page(error)};
  } catch (const db::Error& error) {
    // The server's own words may quote a key.
    request.services.project.log().line(Level::critical, "{} failed with database error {}",
                                        request.exchange.path(), error.code());
  }
  return {"text/xml", refusal_page({AccountError::project_down,
                                    "The project cannot answer now. Try again later."})};
}

}  // namespace

http::Response get_project_config(const PageRequest& request) {
  return account_response(request, project_config);
}

http::Response create_account(const PageRequest& request) {
  return account_response(request, sign_up);
}

http::Response lookup_account(const PageRequest& request) {
  return account_response(request, look_up_account);
}

}  // namespace allot::web
