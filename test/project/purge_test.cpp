// What goes when jobs have long ended, and what stays.
#include <cstdlib>
#include <future>

#include "base/text.h"
#include "daemons/periodic_tasks.h"
#include "db/allot/backlog.h"
#include "db/batches/job_records.h"
#include "db/core/lease.h"
#include "project/accounts/deletion.h"
#include "project/batches/deletion.h"
#include "project/files/disk.h"
#include "project/files/storage.h"
#include "project/jobs/submission.h"
#include "support/catch.h"
#include "support/posted.h"
#include "support/researcher.h"
#include "support/servers/database_server.h"

namespace allot::test {
namespace {

struct Ageing : Researcher {
  Ageing() {
    configure("<allot_status_password>secret</allot_status_password>");
    keep_scheduler();
    write_file(folder() / "common", "shared input");
    tend(0);
  }

  // Does the periodic tasks as on that day from now.
  std::string tend(double day) {
    return run_work(daemons::periodic_work, later(current_time(), day * one_day));
  }

  // Of the batch's four jobs, the second fails and the last is cancelled.
  void run_mixed_batch(const std::string& options = "") {
    for (const char* name : {"a", "b", "caf\xC3\xA9 \"c\"", "d\xFF"})
      write_file(folder() / "in" / name, name);
    types(submission + options);
    types("cancel " + query<std::string>("SELECT name FROM workunit ORDER BY id DESC LIMIT 1"));
    while (work(host, [](const std::string& task) { return task.starts_with("b_b_") ? 3 : 0; }) >
           0) {
    }
    REQUIRE_THAT(types("status b"), Has("2 done, 1 failed, 1 cancelled"));
  }

  std::string manifest() {
    std::ignore = allot("collect b out --timeout 0");
    std::string text = read_file(folder() / "out/manifest.csv");
    CHECK(read_file(folder() / "out/a/out") == "right");
    fs::remove_all(folder() / "out");
    return text;
  }

  double rows_of_jobs() {
    double rows = 0;
    for (const std::string table :
         {"workunit", "result", "allot_job", "allot_job_source", "allot_attempt"})
      rows += query("SELECT COUNT(*) FROM " + table);
    return rows;
  }

  [[nodiscard]] std::string status_page(const std::string& query) const {
    server::Instance server(folder(), rpc::Lifetime::one_request);
    return respond(server, {{"REQUEST_METHOD", "GET"},
                            {"REQUEST_URI", "/status"},
                            {"QUERY_STRING", query},
                            {"HTTP_AUTHORIZATION", "Bearer secret"}})
        .body;
  }

  std::string submission = "submit app --batch b --each in --input common --output out ";
  Volunteer host = new_volunteer(true);
  std::ptrdiff_t programs = files_in("download");
};

TEST_CASE_METHOD(Ageing,
                 "a purged batch keeps its outcome, its manifest, its answers and its credit",
                 "[purge]") {
  run_mixed_batch();
  const std::string before = manifest();
  const std::string listing = types("jobs b");
  const double credit = query("SELECT SUM(total_credit) FROM user");
  REQUIRE(credit > 0);

  tend(29);
  CHECK(query("SELECT COUNT(*) FROM workunit") == 4);
  CHECK_THAT(tend(31), Has("purged 2 jobs"));
  CHECK(manifest() == before);
  CHECK(files_in("download") == programs + 3);
  CHECK_THAT(tend(91), Has("purged 2 jobs"));

  CHECK(rows_of_jobs() == 0);
  CHECK(files_in("download") == programs);
  CHECK(files_in("upload") + files_in("templates") == 0);
  CHECK(manifest() == before);
  CHECK(types("jobs b") == listing);
  CHECK(query("SELECT SUM(total_credit) FROM user") == credit);
  CHECK_THAT(types("status b"),
             Has("4 jobs: 2 done, 1 failed, 1 cancelled") && Has("4 jobs ended long ago"));
  CHECK(json("jobs b --state failed")["jobs"].at(0)["purged"] == true);
  CHECK_THAT(types("logs b_b"), Has("has been purged") && Has("failed; it broke"));
  CHECK_THAT(allot("wait b").output, Has("2 of 4 jobs done") && Has("b_b: it broke") &&
                                         Has("purged") && !Has("allot retry"));
  CHECK_THAT(allot("retry b").output,
             Has("2 jobs cannot run again") && Has("submit it to the batch again"));
  CHECK_THAT(allot("retry b_b").output, Has("has been purged; nothing was retried"));
  CHECK_THAT(status_page("batch=1"), Has("Purged since: 4 jobs") && Has("such as b_b: it broke"));
  CHECK_THAT(status_page(""), Has("2 of 4"));

  CHECK_THAT(types("delete b --yes"), Has("with 4 jobs"));
  CHECK(files_in("results") == 0);
  CHECK(query("SELECT COUNT(*) FROM allot_archive") == 0);
}

TEST_CASE_METHOD(Ageing, "submitting a purged batch again runs only what has no answer",
                 "[purge]") {
  run_mixed_batch("--trusted-only");
  tend(91);
  REQUIRE(rows_of_jobs() == 0);
  CHECK_THAT(allot(submission + "-- --other").output, Has("taken by a purged job"));
  CHECK_THAT(types(submission + "--dry-run"), Has("exists already"));

  CHECK_THAT(types(submission), Has("Submitted 2 jobs") && Has("had 2 jobs already"));

  CHECK_THAT(types("status b"), Has("4 jobs: 2 done, 2 waiting"));
  Volunteer stranger = new_volunteer();
  CHECK(fetch(stranger) == 0);
  CHECK(work(host) == 2);
  CHECK_THAT(types("collect b all"), Has("4 of 4 jobs done. Copied the outputs of 4 jobs"));
  const std::string before = manifest();
  CHECK(json("jobs b")["jobs"].at(1)["name"] == "b_b");
  tend(130);
  CHECK(rows_of_jobs() == 0);
  CHECK(manifest() == before);
}

TEST_CASE_METHOD(Ageing, "purged jobs and others are listed together, in their order", "[purge]") {
  types("submit app --batch b --count 1300");
  types("cancel b");
  settle();
  execute("UPDATE workunit SET transition_time = 2e9 WHERE id % 2 = 0 OR id BETWEEN 500 AND 1050");

  CHECK_THAT(tend(91), Has("purged 375 jobs"));

  std::vector<std::string> names;
  db::each_job(database(), 1, std::nullopt, [&](std::span<const db::JobRecord> jobs) {
    for (const db::JobRecord& job : jobs) names.push_back(job.name);
    return true;
  });
  std::vector<std::string> expected(1300);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = fmt::format("b_{}", i + 1);
  CHECK(names == expected);
  CHECK(json("status b")["cancelled"] == 1300);
}

TEST_CASE_METHOD(Ageing, "nothing is purged that is still wanted, or that is another's to purge",
                 "[purge]") {
  types("submit app --batch b --output out --quorum 1");
  std::optional<db::Connection> other;
  std::optional<db::Lease> submitting;
  SECTION("a job that waits") {}
  SECTION("a job with a task out") {
    fetch(host);
    types("cancel b");
    settle();
  }
  SECTION("an ended job") {
    work(host);
    SECTION("with the option off") { configure("<allot_purge_days>0</allot_purge_days>"); }
    SECTION("under the stock daemons") { configure("<allot_life_cycle>0</allot_life_cycle>"); }
    SECTION("beside db_purge") { set_daemon("db_purge --min_age_days 7", true); }
    SECTION("while the daemons are stopped") { write_file(folder() / "stop_daemons", ""); }
    SECTION("during a submission") {
      submitting.emplace(other.emplace(files().options.database), project::lease_of_batch("b"));
    }
    SECTION("right after an upgrade") {
      execute("DELETE FROM allot_state WHERE name = 'purging_since'");
    }
  }

  tend(400);

  CHECK(query("SELECT COUNT(*) FROM workunit") == 1);
}

TEST_CASE_METHOD(Ageing, "an input stays while a job names it or a submission runs", "[purge]") {
  types("submit app --batch old --input common --output out");
  work(host);
  types("submit app --batch new --input common --output out");
  CHECK_THAT(tend(31), Has("purged 1 job"));
  CHECK(files_in("download") == programs + 1);
  CHECK(files_in("templates") == 1);

  work(host);
  {
    const Descriptor submitting = project::share_folder(folder());
    CHECK_THAT(tend(32), Has("purged 1 job"));
    CHECK(files_in("download") == programs + 1);
  }
  CHECK_THAT(tend(33), Has("removed 2 unused files"));
  CHECK(files_in("download") == programs);
}

TEST_CASE_METHOD(Ageing, "stray uploads go, and no other file does", "[purge]") {
  const config::Project project = files();
  types("submit app --batch b --output out --quorum 2");
  fetch(host);
  upload(fleet::upload_request(host.output(), "awaited"));
  const fs::path stray = project::upload_path(project, "gone_0_r123_0");
  const fs::path part = project::partial_path(project, "gone_1_r456_0");
  const std::vector<fs::path> others{project::upload_path(project, "notes.txt"),
                                     folder() / "upload/mine/a_r1_0",
                                     project::partial_path(project, host.output().name)};
  for (const fs::path& path : others) write_file(path, "x");
  for (const fs::path& path : {stray, part}) write_file(path, "x");
  bool goes = false;
  SECTION("as a rule") { goes = true; }
  SECTION("not one from before the purging began") {
    execute("UPDATE allot_state SET value = UNIX_TIMESTAMP() + 100 WHERE name = 'purging_since'");
  }
  SECTION("nor one that a template may have wanted to keep") {
    write_file(folder() / "templates/kept_out",
               "<file_info><name><OUTFILE_0/></name><no_delete/></file_info>");
  }

  tend(29);
  CHECK((fs::exists(stray) && fs::exists(part)));
  tend(31);

  CHECK(fs::exists(stray) != goes);
  CHECK_FALSE(fs::exists(part));
  CHECK(fs::exists(project::upload_path(project, host.output().name)));
  for (const fs::path& path : others) CHECK(fs::exists(path));
}

TEST_CASE_METHOD(Ageing, "an output that its task's row says to keep is no stray", "[purge]") {
  types("submit app --batch b --output out --quorum 1");
  fetch(host);
  const fs::path output = project::upload_path(files(), host.output().name);
  deliver(host, "right");
  execute(
      "UPDATE result SET xml_doc_in = REPLACE(xml_doc_in, '<generated_locally/>', '<no_delete/>')");
  settle();
  execute("UPDATE workunit SET mod_time = NOW() + INTERVAL 10 DAY");

  tend(31);
  CHECK((query("SELECT COUNT(*) FROM result") == 1 && fs::exists(output)));
  tend(60);
  CHECK((query("SELECT COUNT(*) FROM result") == 0 && fs::exists(output)));
}

TEST_CASE_METHOD(Ageing, "a job that takes a purged job's name does not replace its answer",
                 "[purge]") {
  const auto answer_with = [&](const std::string& output) {
    project::submit(database(), files(),
                    {.app = "app",
                     .job_name = "twin",
                     .jobs = project::jobs_of({.arguments = {output}}),
                     .outputs = {"out"}});
    fetch(host);
    deliver(host, output);
    settle();
  };
  answer_with("first");
  CHECK_THAT(tend(31), Has("purged 1 job"));
  answer_with("second");

  CHECK(read_file(folder() / "results/no_batch/twin~1/out") == "first");
  CHECK(read_file(folder() / "results/no_batch/twin/out") == "second");
}

TEST_CASE_METHOD(Ageing, "deleting a purged batch waits for a backup, and leaves no answer",
                 "[purge]") {
  run_mixed_batch();
  tend(91);
  execute("INSERT INTO batch (name, user_id) VALUES ('b', 7)");  // Its folder is then shared.
  std::optional<db::Lease> backup(std::in_place, database(), db::deletions_lane);
  auto deleting = std::async(std::launch::async, [&] {
    db::Connection connection(files().options.database, Seconds{600});
    return project::delete_batch(connection, files(), {1, "b"});
  });
  CHECK(eventually([&] {
    return query<bool>(
        "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT "
        "GET_LOCK%deletions%'");
  }));
  CHECK(files_in("results") > 0);
  backup.reset();

  CHECK(deleting.get().jobs == 4);
  CHECK(files_in("results") == 0);
}

TEST_CASE_METHOD(Ageing, "what a deleted account's task printed leaves the archive too",
                 "[purge]") {
  run_mixed_batch();
  tend(91);
  REQUIRE_THAT(types("jobs b"), Has("it broke"));

  project::delete_account(database(), files(), query<UserId>("SELECT userid FROM host"));

  CHECK_THAT(types("jobs b"), !Has("it broke") && Has("a host that has been deleted"));
  CHECK_THAT(types("status b"), Has("2 done, 1 failed, 1 cancelled"));
}

TEST_CASE_METHOD(Ageing, "a batch whose good jobs are purged is not taken for broken", "[purge]") {
  types("submit app --batch b --count 1 --output out --quorum 1");
  work(host);
  CHECK_THAT(tend(31), Has("purged 1 job"));
  types("submit app --batch b --count 14 --output out --quorum 1");
  while (work(host, [](const std::string& task) { return task.starts_with("b_14_") ? 0 : 3; }) >
         0) {
  }
  CHECK(query("SELECT COUNT(*) FROM allot_pause") == 0);
  CHECK(json("status b")["failed"] >= 12);
}

// So that their sizes can be measured.
struct FileForEachTable {
  FileForEachTable() { DatabaseServer::instance().options = {"--innodb-file-per-table=1"}; }
};

// With ALLOT_TEST_YEAR_JOBS, it runs that many jobs in each batch and prints its figures.
struct SteadyYear : FileForEachTable, Ageing {
  struct Size {
    double rows = 0;  // These two leave out the archive and the batches' own rows.
    double bytes = 0;
    double archive_bytes = 0;
    double files = 0;  // These two leave out the answers and the logs.
    double file_bytes = 0;
  };

  void run_batch(int day) {
    const std::string batch = fmt::format("day{}", day);
    write_file(folder() / "common", batch + std::string(100'000, 'c'));
    for (int i = 0; i < jobs; ++i)
      write_file(folder() / "in" / fmt::format("sample{}.dat", i),
                 fmt::format("{}{:1000}", day, i));
    execute(fmt::format("SET timestamp = {}", number(later(current_time(), day * one_day))));
    project::submit(database(), files(),
                    {.app = "app",
                     .batch = batch,
                     .jobs = project::jobs_of({.each = folder() / "in"}),
                     .shared_inputs = {{folder() / "common", "common"}},
                     .outputs = {"out"},
                     .figures = {.estimate = 1e9}});
    while (work(host, [](const std::string& task) { return contains(task, "7.dat") ? 3 : 0; }) >
           0) {
    }
    write_file(project::partial_path(files(), batch + "_r1_0"), "an upload that was given up");
    fs::last_write_time(project::partial_path(files(), batch + "_r1_0"),
                        fs::file_time_type::clock::now() + std::chrono::days{day});
    for (int step = 0; step <= jobs / 150; ++step) tend(day + 0.5 + (step / 20.0));
  }

  Size measure() {
    Size size{.archive_bytes = query("SELECT SUM(LENGTH(jobs)) FROM allot_archive")};
    for (const std::string& table : database().column<std::string>(db::Sql("SHOW TABLES"))) {
      if (table != "allot_archive" && table != "batch")
        size.rows += query("SELECT COUNT(*) FROM " + table);
    }
    for (const auto& entry :
         fs::directory_iterator(query<std::string>("SELECT CONCAT(@@datadir, DATABASE())")))
      size.bytes += static_cast<double>(entry.file_size());
    for (const auto& entry : fs::recursive_directory_iterator(folder())) {
      const std::string path = entry.path().lexically_relative(folder());
      if (!entry.is_regular_file() || path.starts_with("results/") || path.starts_with("log_"))
        continue;
      ++size.files;
      size.file_bytes += static_cast<double>(entry.file_size());
    }
    return size;
  }

  const char* wanted = std::getenv("ALLOT_TEST_YEAR_JOBS");
  int jobs = wanted != nullptr ? static_cast<int>(to_number(wanted).value_or(10)) : 10;
};

TEST_CASE_METHOD(SteadyYear, "in a year of steady work the database and the folder stop growing",
                 "[a_year]") {
  std::map<int, Size> sizes;
  for (int day = 0; day <= 364; day += 7) {
    run_batch(day);
    if (day % 91 != 0 && day != 28 && day != 119) continue;
    const Size size = sizes[day] = measure();
    if (wanted == nullptr) continue;
    fmt::print("day {}: {} rows, {} bytes of tables, {} of them archive; {} files, {} bytes\n", day,
               size.rows, size.bytes, size.archive_bytes, size.files, size.file_bytes);
  }

  CHECK(sizes[119].rows > sizes[28].rows);
  CHECK(sizes[364].rows <= sizes[119].rows + 20);
  CHECK(sizes[364].files == sizes[119].files);
  CHECK(sizes[364].file_bytes < 1.01 * sizes[119].file_bytes);
  CHECK(sizes[364].archive_bytes < 53 * (400 + (20 * jobs)));
  CHECK(files_in("results") == 53L * (jobs - ((jobs + 2) / 10)));
  CHECK(json("status day0")["purged"] == jobs);
  CHECK_THAT(allot("collect day0 out").output,
             Has(fmt::format("Copied the outputs of {} jobs", jobs - ((jobs + 2) / 10))));
}

}  // namespace
}  // namespace allot::test
