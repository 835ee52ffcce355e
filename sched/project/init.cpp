#include "project/init.h"

#include <array>
#include <stdexcept>

#include <fmt/format.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/http.h"
#include "base/text.h"
#include "base/xml.h"
#include "db/core/schema.h"
#include "db/stock/admin.h"
#include "model/pattern.h"
#include "project/files/keys.h"
#include "project/master_file.h"

namespace allot::project {
namespace {

constexpr std::string_view config_template = R"(<?xml version="1.0" ?>
<boinc>
  <config>
    <long_name>{name}</long_name>
    <master_url>{url}</master_url>

    <db_host>{db_host}</db_host>
    <db_name>{db_name}</db_name>
    <db_user>{db_user}</db_user>
    <db_passwd>{password}</db_passwd>

    <key_dir>{directory}/keys</key_dir>
    <download_dir>{directory}/download</download_dir>
    <download_url>{url}download</download_url>
    <upload_dir>{directory}/upload</upload_dir>
    <upload_url>{url}{upload_route}</upload_url>
    <uldl_dir_fanout>1024</uldl_dir_fanout>

    <min_sendwork_interval>6</min_sendwork_interval>
    <max_wus_to_send>50</max_wus_to_send>
    <daily_result_quota>500</daily_result_quota>
    <resend_lost_results>1</resend_lost_results>
{options}
    <!-- Set these to 1 to see every decision and its reasons in scheduler.log. -->
    <debug_send>0</debug_send>
    <debug_version_select>0</debug_version_select>
    <debug_handle_results>0</debug_handle_results>
  </config>
</boinc>
)";

constexpr std::string_view whole_project_template = R"(    <send_result_abort>1</send_result_abort>
    <!-- Idle clients call this often, so that they find new jobs. -->
    <next_rpc_delay>{calls}</next_rpc_delay>
    <!-- With 1, a volunteer cannot confirm their own result, and a quorum of N needs N accounts. -->
    <one_result_per_user_per_wu>{strangers:d}</one_result_per_user_per_wu>
    <disable_account_creation>0</disable_account_creation>

    <!-- Remove this before you start the stock transitioner, validator or assimilator. -->
    <allot_life_cycle/>
    <allot_web_server>{web_server}</allot_web_server>

    <!-- For the status page and the metrics, with any user name. -->
    <allot_status_password>{status_password}</allot_status_password>
    <!-- A volunteer who gets no work is given a link to the reasons. -->
    <allot_owner_log_url>{scheduler}</allot_owner_log_url>
)";

}  // namespace

MasterUrl::MasterUrl(std::string_view url) {
  const http::Url parts(url);
  // These go into a web server's configuration, where other characters would have a meaning.
  const bool is_plain =
      Pattern("^[A-Za-z0-9.-]+(/[A-Za-z0-9._~/-]*)?$").found_in(parts.host + parts.path);
  secure = parts.scheme == "https";
  if ((!secure && parts.scheme != "http") || parts.has_more || !is_plain) {
    throw std::invalid_argument(
        fmt::format(R"("{}" is not a URL like http://example.org:8080/project/)", url));
  }
  const double given_port = to_number(parts.port).value_or(secure ? 443 : 80);
  if (given_port < 1 || given_port > 65535)
    throw std::invalid_argument(fmt::format("{} has an impossible port", url));
  host = parts.host;
  port = static_cast<int>(given_port);
  origin =
      fmt::format("{}://{}{}{}", parts.scheme, host, parts.port.empty() ? "" : ":", parts.port);
  path = parts.path.ends_with('/') ? parts.path : parts.path + '/';
}

bool MasterUrl::has_numeric_host() const {
  return host.find_first_not_of("0123456789.") == std::string::npos;
}

bool MasterUrl::is_loopback() const {
  if (has_numeric_host()) return host.starts_with("127.");
  return ('.' + lower(host)).ends_with(".localhost");
}

// The client wants a dot with something on either side. It looks for that in the path too.
void MasterUrl::require_attachable() const {
  if (Pattern("^[^.]+[.][^/]").found_in(std::string(after(text(), "://")))) return;
  const std::string_view scheme = secure ? "https://" : "http://";
  const std::string given_port = origin.substr(scheme.size() + host.size());
  const std::string cure =
      is_loopback() ? fmt::format("Use {}127.0.0.1{}{}", scheme, given_port, path)
                    : fmt::format(
                          "Use the machine's full name or its IP address, or else a path with a "
                          "dot, as in {}{}{}/boinc.project/",
                          scheme, host.substr(0, host.find('.')), given_port);
  throw std::invalid_argument(fmt::format(
      "BOINC clients refuse {}, because they want a dot inside the address. {}", text(), cure));
}

std::string under(const std::string& master_url, std::string_view route) {
  return fmt::format("{}{}{}", master_url, master_url.ends_with('/') ? "" : "/", route);
}

bool has_private_web_server(const config::Project& project) {
  const std::string& server = project.options.web_server;
  return server.empty() ? fs::exists(project.directory / private_database_folder)
                        : lower(server) == "private";
}

void create_folder(const fs::path& directory, const Blueprint& blueprint) {
  if (fs::exists(directory / "config.xml") || fs::exists(directory / "keys/code_sign_private")) {
    throw std::runtime_error(directory.string() +
                             " already holds a project; its settings are in config.xml");
  }
  for (const std::string_view folder : {"apps", "cgi-bin", "download", "templates", "upload"}) {
    fs::create_directories(directory / folder);
  }
  if (blueprint.private_database) {
    fs::create_directories(directory / private_database_folder);
    fs::permissions(directory / private_database_folder, fs::perms::owner_all);
  } else {
    const std::string& host = blueprint.database.host;
    const bool near =
        host.starts_with("localhost") || host.starts_with("127.") || host.starts_with('/');
    write_file(directory / database_setup_file,
               db::database_setup_script(blueprint.database, near ? "localhost" : "%") +
                   (near ? db::database_setup_script(blueprint.database) : ""),
               owner_only);
  }
  ensure_keys(directory / "keys", "code_sign");
  ensure_keys(directory / "keys", "upload");

  const std::string title = xml::escape(blueprint.name);
  const std::string address = blueprint.url.text();
  const DatabaseLogin& login = blueprint.database;
  write_master_file(directory, blueprint.name, address);
  write_file(
      directory / "config.xml",
      fmt::format(config_template, fmt::arg("name", title), fmt::arg("url", address),
                  fmt::arg("db_host", xml::escape(login.host)),
                  fmt::arg("db_name", xml::escape(login.name)),
                  fmt::arg("db_user", xml::escape(login.user)),
                  fmt::arg("password", xml::escape(login.password)),
                  fmt::arg("upload_route", upload_route), fmt::arg("options", blueprint.options),
                  fmt::arg("directory", xml::escape(fs::canonical(directory).string()))),
      owner_only);
}

void create_folder(const fs::path& directory, const MasterUrl& url, const std::string& name,
                   int database_port) {
  create_folder(directory, {url, name, private_login(database_port)});
}

DatabaseLogin private_login(int port) {
  return {fmt::format("127.0.0.1:{}", port), "boinc", "boinc", random_token()};
}

// Only the admin's own clients can reach a project on loopback.
std::string whole_project_options(const MasterUrl& url, const std::string& web_server,
                                  const std::string& listen) {
  return fmt::format(whole_project_template, fmt::arg("calls", url.is_loopback() ? 10 : 300),
                     fmt::arg("strangers", !url.is_loopback()), fmt::arg("web_server", web_server),
                     fmt::arg("status_password", random_token()),
                     fmt::arg("scheduler", under(url.text(), scheduler_route))) +
         (listen.empty() ? "" : fmt::format("    <allot_listen>{}</allot_listen>\n", listen));
}

void prepare_database(db::Connection& connection) {
  static constexpr std::array<std::pair<const char*, const char*>, 10> platforms{{
      {"anonymous", "Anonymous platform"},
      {"x86_64-pc-linux-gnu", "Linux, 64-bit x86"},
      {"i686-pc-linux-gnu", "Linux, 32-bit x86"},
      {"aarch64-unknown-linux-gnu", "Linux, 64-bit ARM"},
      {"windows_x86_64", "Windows, 64-bit x86"},
      {"windows_intelx86", "Windows, 32-bit x86"},
      {"windows_arm64", "Windows, 64-bit ARM"},
      {"x86_64-apple-darwin", "macOS, Intel"},
      {"arm64-apple-darwin", "macOS, Apple silicon"},
      {"aarch64-android-linux-gnu", "Android, 64-bit ARM"},
  }};
  db::create_stock_tables(connection);
  db::migrate(connection);
  for (const auto& [name, title] : platforms) {
    db::ensure_platform(connection, name, title, current_time());
  }
}

}  // namespace allot::project
