#include "db/batches/submitters.h"

#include "base/digest.h"
#include "db/core/bulk.h"

namespace allot::db {
namespace {

// The stock pages can make a submitter too, who then has no row of ours yet.
std::string secret_of(Connection& connection, UserId user) {
  connection.execute(Sql("INSERT IGNORE INTO allot_submitter (user_id, secret) VALUES ({}, {})",
                         user, random_token()));
  return connection.value<std::string>(
      Sql("SELECT secret FROM allot_submitter WHERE user_id = {}", user));
}

Sql jobs_of_submitter(UserId user) {
  return Sql(
      "allot_batch_use u STRAIGHT_JOIN allot_job j ON j.batch_id = u.batch_id"
      " WHERE u.user_id = {} AND u.shared_file = ''",
      user);
}

}  // namespace

std::vector<Submitter> load_submitters(Connection& connection) {
  std::map<UserId, Submitter> by_id;
  connection.each(
      Sql("SELECT u.id, u.email_addr, u.authenticator, s.submit_all, s.max_jobs_in_progress,"
          " IF(a.disk_quota > 0, a.disk_quota, {}), a.secret, p.app_id FROM user_submit s"
          " STRAIGHT_JOIN user u ON u.id = s.user_id"
          " LEFT JOIN allot_submitter a ON a.user_id = s.user_id"
          " LEFT JOIN user_submit_app p ON p.user_id = s.user_id",
          usual_disk_quota),
      [&](Row& row) {
        const auto id = row.get<UserId>();
        Submitter& it = by_id[id];
        it.id = id;
        row.read(it.email, it.key, it.all_apps, it.most_unfinished_jobs, it.disk_quota, it.secret);
        if (const auto app = row.get<AppId>(); app != AppId{}) it.apps.insert(app);
      });
  std::vector<Submitter> submitters;
  for (auto& [id, submitter] : by_id) {
    if (submitter.secret.empty()) submitter.secret = secret_of(connection, id);
    submitters.push_back(std::move(submitter));
  }
  return submitters;
}

void allow_submitter(Connection& connection, UserId user, const std::vector<AppId>& apps) {
  Transaction transaction(connection);
  connection.execute(
      Sql("INSERT INTO user_submit (user_id, quota, logical_start_time, submit_all, manage_all,"
          " max_jobs_in_progress) VALUES ({0}, 1, 0, {1}, 0, 0) ON DUPLICATE KEY UPDATE submit_all "
          "= {1}",
          user, apps.empty()));
  for (const AppId app : apps) {
    connection.execute(
        Sql("INSERT IGNORE INTO user_submit_app (user_id, app_id, manage) VALUES ({}, {}, 0)", user,
            app));
  }
  transaction.commit();
}

void deny_submitter(Connection& connection, UserId user, const std::vector<AppId>& apps) {
  Transaction transaction(connection);
  connection.execute(
      Sql("DELETE FROM user_submit_app WHERE user_id = {} AND ({} OR app_id IN ({}))", user,
          apps.empty(), apps));
  if (apps.empty()) connection.execute(Sql("DELETE FROM user_submit WHERE user_id = {}", user));
  transaction.commit();
}

void set_disk_quota(Connection& connection, UserId user, double bytes) {
  connection.execute(Sql(
      "INSERT INTO allot_submitter VALUES ({0}, {1}, {2}) ON DUPLICATE KEY UPDATE disk_quota = {1}",
      user, bytes, random_token()));
}

double disk_use(Connection& connection, UserId user) {
  return connection.value<double>(
             Sql("SELECT SUM(bytes) FROM (SELECT IF(shared_file = '', SUM(bytes), MAX(bytes)) bytes"
                 " FROM allot_batch_use WHERE user_id = {} GROUP BY shared_file) files",
                 user)) +
         connection.value<double>(
             Sql("SELECT SUM(j.answer_bytes) FROM {}", jobs_of_submitter(user)));
}

void add_disk_use(Connection& connection, UserId user, int batch, const BatchUse& use) {
  connection.execute(
      Sql("INSERT INTO allot_batch_use VALUES ({0}, '', {1}, {2}) ON DUPLICATE KEY UPDATE bytes = "
          "bytes + {2}",
          batch, user, use.own));
  std::vector<Cells> rows;
  rows.reserve(use.shared_files.size());
  for (const auto& [name, bytes] : use.shared_files)
    rows.push_back(
        {{"batch_id", batch}, {"shared_file", name}, {"user_id", user}, {"bytes", bytes}});
  upsert_rows(connection, "allot_batch_use", rows, 2);
}

void keep_answers_counted(Connection& connection, int batch, std::span<const WorkunitId> jobs) {
  connection.execute(
      Sql("UPDATE allot_batch_use SET bytes = bytes + (SELECT IFNULL(SUM(answer_bytes), 0)"
          " FROM allot_job WHERE id IN ({})) WHERE batch_id = {} AND shared_file = ''",
          jobs, batch));
}

std::int64_t unfinished_jobs_of(Connection& connection, UserId user) {
  return connection.value<std::int64_t>(Sql("SELECT COUNT(*) FROM {} AND j.state = {}",
                                            jobs_of_submitter(user), JobStatus::unfinished));
}

std::vector<int> running_batches_of(Connection& connection, UserId user) {
  return connection.column<int>(Sql(
      "SELECT batch_id FROM allot_batch_use u WHERE user_id = {} AND shared_file = '' AND EXISTS"
      " (SELECT 1 FROM allot_job j WHERE j.state = {} AND j.batch_id = u.batch_id)",
      user, JobStatus::unfinished));
}

}  // namespace allot::db
