#include "db/admin.h"

#include <map>

#include "db/bulk.h"

namespace allot::db {
namespace {

Sql identifier(const std::string& name) {
  if (name.empty() || name.find('`') != std::string::npos) {
    throw Error(fmt::format(R"("{}" cannot be the name of a database)", name), 0);
  }
  return Sql::trusted('`' + name + '`');
}

Cells workunit_row(const NewJob& job, TimePoint now) {
  const Job& figures = job.figures;
  const int copies = static_cast<int>(job.copies.size());
  constexpr int spare_copies = 3;
  return {{"create_time", now},
          {"appid", figures.app},
          {"name", job.name},
          {"xml_doc", Blob{job.xml}},
          {"batch", figures.batch},
          {"rsc_fpops_est", figures.estimate},
          {"rsc_fpops_bound", figures.bound},
          {"rsc_memory_bound", figures.memory},
          {"rsc_disk_bound", figures.disk},
          {"rsc_bandwidth_bound", figures.bandwidth},
          {"delay_bound", figures.delay_bound},
          {"priority", figures.priority},
          {"app_version_num", figures.pinned_number},
          {"transition_time", now},
          {"min_quorum", job.quorum},
          {"target_nresults", copies},
          {"max_error_results", spare_copies},
          {"max_success_results", copies + spare_copies},
          {"max_total_results", copies + (2 * spare_copies)},
          {"result_template_file", job.result_template}};
}

Cells result_row(const NewJob& job, const NewCopy& copy, WorkunitId workunit, TimePoint now) {
  return {{"create_time", now},
          {"workunitid", workunit},
          {"appid", job.figures.app},
          {"name", copy.name},
          {"server_state", ServerState::unsent},
          {"xml_doc_in", Blob{copy.xml}},
          {"xml_doc_out", ""},
          {"stderr_out", ""},
          {"batch", job.figures.batch},
          {"priority", job.figures.priority},
          {"random", Sql("FLOOR(RAND() * 2147483647)")}};
}

void insert_batch(Connection& connection, std::span<const NewJob> jobs, TimePoint now) {
  std::vector<Cells> rows;
  std::vector<std::string_view> names;
  for (const NewJob& job : jobs) {
    rows.push_back(workunit_row(job, now));
    names.push_back(job.name);
  }
  insert_rows(connection, "workunit", rows);

  std::map<std::string, WorkunitId> ids;
  connection.each(Sql("SELECT name, id FROM workunit WHERE name IN ({})", names), [&](Row& row) {
    WorkunitId& id = ids[row.get<std::string>()];
    row.read(id);
  });
  rows.clear();
  for (const NewJob& job : jobs) {
    for (const NewCopy& copy : job.copies)
      rows.push_back(result_row(job, copy, ids.at(job.name), now));
  }
  insert_rows(connection, "result", rows);
}

}  // namespace

std::string database_setup_script(const DatabaseLogin& login) {
  return Sql("CREATE DATABASE IF NOT EXISTS {0} CHARACTER SET utf8mb4;\n"
             "CREATE USER IF NOT EXISTS {1}@'127.0.0.1';\n"
             "ALTER USER {1}@'127.0.0.1' IDENTIFIED BY {2};\n"
             "GRANT ALL ON {0}.* TO {1}@'127.0.0.1';\n",
             identifier(login.name), login.user, login.password)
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
       {"xml_doc", Blob{version.xml}},
       {"beta", version.beta}})};
}

bool deprecate_version(Connection& connection, VersionId version) {
  return connection.execute(Sql("UPDATE app_version SET deprecated = 1 WHERE id = {}", version)) >
         0;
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
                            {"global_prefs", Blob{user.computing_preferences}},
                            {"project_prefs", Blob{user.project_preferences}},
                            {"expavg_time", user.created},
                            {"show_hosts", 1}})};
}

void insert_jobs(Connection& connection, const std::vector<NewJob>& jobs, TimePoint now) {
  in_batches(jobs, [&](auto batch) { insert_batch(connection, batch, now); });
}

void refresh_index_statistics(Connection& connection) {
  connection.each(Sql("ANALYZE TABLE user, workunit, result"), [](Row&) {});
}

std::vector<AppProgress> progress_by_app(Connection& connection) {
  std::vector<AppProgress> apps;
  connection.each(Sql("SELECT a.name, SUM(r.server_state = 2), SUM(r.server_state = 4),"
                      " SUM(r.outcome = 1), SUM(r.outcome IN (2, 3, 4, 6, 7))"
                      " FROM app a LEFT JOIN result r ON r.appid = a.id WHERE a.deprecated = 0"
                      " GROUP BY a.name ORDER BY a.name"),
                  [&](Row& row) {
                    AppProgress& app = apps.emplace_back();
                    row.read(app.app, app.unsent, app.in_progress, app.succeeded, app.failed);
                  });
  return apps;
}

std::int64_t count_hosts(Connection& connection, TimePoint seen_since) {
  return connection.value<std::int64_t>(
      Sql("SELECT COUNT(*) FROM host WHERE userid > 0 AND rpc_time >= {}", seen_since));
}

}  // namespace allot::db
