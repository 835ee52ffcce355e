#include "db/stock/admin.h"

#include <algorithm>
#include <array>

#include "db/core/bulk.h"

namespace allot::db {
namespace {

Sql identifier(const std::string& name) {
  if (name.empty() || name.find('`') != std::string::npos) {
    throw Error(fmt::format(R"("{}" cannot be the name of a database)", name), 0);
  }
  return Sql::trusted('`' + name + '`');
}

}  // namespace

std::string database_setup_script(const DatabaseLogin& login, const std::string& client) {
  return Sql("CREATE DATABASE IF NOT EXISTS {0} CHARACTER SET utf8mb4;\n"
             "CREATE USER IF NOT EXISTS {1}@{3};\n"
             "ALTER USER {1}@{3} IDENTIFIED BY {2};\n"
             "GRANT ALL ON {0}.* TO {1}@{3};\n",
             identifier(login.name), login.user, login.password, client)
      .text();
}

void ensure_platform(Connection& connection, const std::string& name, const std::string& title,
                     TimePoint now) {
  if (connection.value<bool>(Sql("SELECT 1 FROM platform WHERE name = {}", name))) return;
  insert_row(connection, "platform",
             {{"create_time", now}, {"name", name}, {"user_friendly_name", title}});
}

AppId insert_app(Connection& connection, const App& app, TimePoint now) {
  return AppId{insert_row(connection, "app",
                          {{"create_time", now},
                           {"name", app.name},
                           {"user_friendly_name", app.title},
                           {"beta", app.beta}})};
}

VersionId insert_version(Connection& connection, const AppVersion& version, TimePoint now) {
  return VersionId{insert_row(
      connection, "app_version",
      {{"create_time", now},
       {"appid", version.app},
       {"version_num", version.number},
       {"platformid", Sql("(SELECT id FROM platform WHERE name = {})", version.platform)},
       {"plan_class", version.plan_class},
       {"xml_doc", version.xml},
       {"beta", version.beta}})};
}

void deprecate_version(Connection& connection, VersionId version) {
  connection.execute(Sql("UPDATE app_version SET deprecated = 1 WHERE id = {}", version));
}

UserId insert_user(Connection& connection, const UserRecord& user) {
  return UserId{insert_row(connection, "user",
                           {{"create_time", user.created},
                            {"email_addr", user.email},
                            {"name", user.name},
                            {"authenticator", user.authenticator},
                            {"passwd_hash", user.password_hash},
                            {"cross_project_id", user.cross_project_id},
                            {"venue", user.venue},
                            {"global_prefs", user.computing_preferences},
                            {"project_prefs", user.project_preferences},
                            {"expavg_time", user.created},
                            {"country", "International"},
                            {"send_email", 1},
                            {"show_hosts", 1}})};
}

std::optional<UserRecord> find_account(Connection& connection, const std::string& email) {
  std::optional<UserRecord> found;
  connection.each(
      Sql("SELECT id, email_addr, authenticator, passwd_hash FROM user WHERE email_addr = {}",
          email),
      [&](Row& row) {
        UserRecord& user = found.emplace();
        row.read(user.id, user.email, user.authenticator, user.password_hash);
      });
  return found;
}

std::vector<OfferedPlatform> offered_platforms(Connection& connection) {
  std::vector<OfferedPlatform> platforms;
  connection.each(
      Sql("SELECT DISTINCT p.name, p.user_friendly_name, v.plan_class FROM app_version v"
          " JOIN platform p ON p.id = v.platformid JOIN app a ON a.id = v.appid"
          " WHERE NOT (v.deprecated OR p.deprecated OR a.deprecated) ORDER BY 1, 3"),
      [&](Row& row) {
        OfferedPlatform& platform = platforms.emplace_back();
        row.read(platform.name, platform.title, platform.plan_class);
      });
  return platforms;
}

void refresh_index_statistics(Connection& connection) {
  connection.each(Sql("ANALYZE TABLE user, workunit, result"), [](Row&) {});
}

std::vector<AppProgress> progress_by_app(Connection& connection) {
  constexpr std::array failures{Outcome::could_not_send, Outcome::client_error, Outcome::no_reply,
                                Outcome::validate_error, Outcome::detached};
  std::vector<AppProgress> apps;
  // The first two are counted in the index alone.
  const auto of_app = [](ServerState state) {
    return Sql(
        "(SELECT COUNT(*) FROM result FORCE INDEX (res_app_state)"
        " WHERE appid = a.id AND server_state = {})",
        state);
  };
  connection.each(Sql("SELECT a.name, {}, {}, e.succeeded, e.failed FROM app a LEFT JOIN"
                      " (SELECT appid, SUM(outcome = {}) succeeded, SUM(outcome IN ({})) failed"
                      " FROM result WHERE server_state = {} GROUP BY appid) e ON e.appid = a.id"
                      " WHERE a.deprecated = 0 ORDER BY a.name",
                      of_app(ServerState::unsent), of_app(ServerState::in_progress),
                      Outcome::success, failures, ServerState::over),
                  [&](Row& row) {
                    AppProgress& app = apps.emplace_back();
                    row.read(app.app, app.unsent, app.in_progress, app.succeeded, app.failed);
                  });
  return apps;
}

Flops median_cpu_speed(Connection& connection, TimePoint seen_since) {
  auto speeds = connection.column<Flops>(
      Sql("SELECT p_fpops FROM host WHERE rpc_time >= {} AND p_fpops BETWEEN 1e8 AND 1e11"
          " ORDER BY id DESC LIMIT 1000",
          seen_since));
  std::ranges::sort(speeds);
  return speeds.empty() ? Flops{} : speeds[(speeds.size() - 1) / 2];
}

std::int64_t count_hosts(Connection& connection, TimePoint seen_since) {
  return connection.value<std::int64_t>(
      Sql("SELECT COUNT(*) FROM host WHERE userid > 0 AND rpc_time >= {}", seen_since));
}

}  // namespace allot::db
