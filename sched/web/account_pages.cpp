#include "web/account_pages.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/format.h"
#include "base/text.h"
#include "base/xml_writer.h"
#include "db/allot/consent.h"
#include "db/stock/admin.h"
#include "project/accounts/limits.h"
#include "project/accounts/users.h"
#include "project/public_texts.h"
#include "rpc/origin.h"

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

// The Manager shows the terms as HTML. It makes the line breaks itself only if they hold no entity,
// and drops them without a word if they do not fit its buffer.
std::string terms_for_the_manager(const config::Project& project) {
  constexpr std::size_t longest = 60'000;
  const std::string whole = project::read_public_text(project, project::terms_file).text;
  const auto encoded = [](std::string_view text) {
    if (text.find_first_of("<>&") == std::string_view::npos) return std::string(text);
    std::string html;
    for (; !text.empty(); text = after(text, "\n"))
      html += xml::escape(xml::escape(text.substr(0, text.find('\n'))) + "<br>") + '\n';
    return html;
  };
  std::string text = encoded(whole);
  for (std::size_t size = longest; text.size() > longest; size -= size / 8) {
    text = encoded(fmt::format("{}...\n\nThese terms go on at {}", head(whole, size),
                               project.options.master_url));
  }
  return text;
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
  out.flag("account_creation_disabled", !obstacle_to_sign_up(request.project).empty());
  if (const std::string terms = terms_for_the_manager(request.project); !terms.empty())
    out.raw(xml::parent("terms_of_use", terms));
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

std::string address_of(const PageRequest& request) {
  return rpc::origin_of(request.exchange, &request.project);
}

AccountError told_to_wait(std::string_view why, Seconds wait) {
  return {AccountError::other,
          fmt::format("{} Try again in {}.", why,
                      short_time(std::chrono::ceil<std::chrono::seconds>(wait)))};
}

// Only what is admitted is logged, so the limit bounds the log too.
void log_admitted(const PageRequest& request, const project::Admission& admission,
                  std::string_view what, std::string_view option) {
  const bool is_last = admission.wait > Seconds{};
  request.services.project.log().line(
      is_last ? Level::warn : Level::info, "[account] [IP {}] {}{}", address_of(request), what,
      is_last ? fmt::format("; {} lets it try again in {}", option, short_time(admission.wait))
              : "");
}

// The commit comes before the answer, so that no guess goes uncounted.
bool has_password_of(db::Connection& connection, const PageRequest& request,
                     const UserRecord& user) {
  bool is_right = false;
  const auto check = [&] {
    return is_right = project::is_users_passwd_hash(user, field_of(request.form, "passwd_hash"));
  };
  db::Transaction transaction(connection);
  const project::Admission admission =
      project::admit_guess(connection, request.project.options.scheduling.account_limits,
                           address_of(request), user.id, check, current_time());
  if (!admission.admitted)
    throw told_to_wait("There have been too many log-ins, or too many wrong passwords.",
                       admission.wait);
  transaction.commit();
  if (!is_right || admission.wait > Seconds{}) {
    log_admitted(request, admission,
                 fmt::format("gave {} password for [USER#{}]", is_right ? "the right" : "a wrong",
                             number(user.id)),
                 "allot_wrong_passwords");
  }
  return is_right;
}

std::string look_up_account(db::Connection& connection, const PageRequest& request) {
  const auto user = db::find_account(connection, lower(field_of(request.form, "email_addr")));
  if (!user) throw AccountError(AccountError::not_found, "No account has this e-mail address.");
  if (field_of(request.form, "passwd_hash").empty()) return key_page("");
  if (!has_password_of(connection, request, *user))
    throw AccountError(AccountError::bad_password, "The password is wrong.");
  return key_page(user->authenticator);
}

std::optional<db::Consent> consent_in(const PageRequest& request) {
  const std::string terms = project::read_public_text(request.project, project::terms_file).text;
  const std::string flag = field_of(request.form, "consent_flag");
  const std::string source = field_of(request.form, "source");
  if (!terms.empty() && !flag.empty() && !source.empty())
    return db::Consent{flag != "0", printable(std::string(head(source, 255))), md5_hex(terms)};
  if (!request.project.options.accounts_need_consent) return std::nullopt;
  throw AccountError(AccountError::needs_consent,
                     "You must agree to this project's terms of use. Join with a recent BOINC "
                     "Manager, which shows them.");
}

std::string sign_up(db::Connection& connection, const PageRequest& request) {
  if (const std::string obstacle = obstacle_to_sign_up(request.project); !obstacle.empty())
    throw AccountError(AccountError::other, obstacle);
  const std::string email = lower(field_of(request.form, "email_addr"));
  const std::string passwd_hash = field_of(request.form, "passwd_hash");
  if (passwd_hash.size() != 32)
    throw AccountError(AccountError::other, "The password's hash must have 32 digits.");
  if (const auto user = db::find_account(connection, email)) {
    if (has_password_of(connection, request, *user)) return key_page(user->authenticator);
    throw AccountError(AccountError::duplicate,
                       "An account with this e-mail address has another password.");
  }
  const std::optional<db::Consent> consent = consent_in(request);

  db::Transaction transaction(connection);
  const project::Admission admission =
      project::admit_account(connection, request.project.options.scheduling.account_limits,
                             address_of(request), current_time());
  if (!admission.admitted)
    throw told_to_wait("Too many accounts have been made from your network.", admission.wait);
  // The Manager sends the computer's login name, and has no field in which to change it.
  const UserRecord user = project::add_user(
      connection, email, project::showable_name(field_of(request.form, "user_name")), passwd_hash,
      project::IfNameIsTaken::add_a_number);
  if (consent) db::record_consent(connection, user.id, *consent, user.created);
  transaction.commit();
  log_admitted(request, admission, fmt::format("made the account [USER#{}]", number(user.id)),
               "allot_new_accounts");
  return key_page(user.authenticator);
}

http::Response account_response(const PageRequest& request, db::SharedDatabase& database,
                                std::string (*make)(db::Connection&, const PageRequest&)) {
  const config::Options& options = request.project.options;
  try {
    return {"text/xml",
            database.use(options.database, options.database_timeout,
                         [&](db::Connection& connection) { return make(connection, request); })};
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
  return account_response(request, request.services.for_pages, project_config);
}

http::Response create_account(const PageRequest& request) {
  return account_response(request, request.services.for_accounts, sign_up);
}

http::Response lookup_account(const PageRequest& request) {
  return account_response(request, request.services.for_accounts, look_up_account);
}

// Only the stock web site hands out such tokens, with its installer.
http::Response look_up_login_token(const PageRequest& /*request*/) {
  return {"text/xml", refusal_page({AccountError::not_found,
                                    "This project has no login tokens. Choose Add project."})};
}

std::string obstacle_to_sign_up(const config::Project& project) {
  const config::Options& options = project.options;
  if (options.accounts_closed) return "This project takes no new accounts.";
  const project::PublicText terms = project::read_public_text(project, project::terms_file);
  if (options.account_rpc_closed ||
      (options.accounts_need_consent && terms.text.empty() && terms.fault.empty()))
    return "Make your account on the project's web site, and then try again.";
  return terms.fault.empty() ? "" : "The project cannot show its terms of use. Try again later.";
}

}  // namespace allot::web
