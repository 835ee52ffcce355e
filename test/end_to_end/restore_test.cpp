// `allot backup` and `allot restore`.
#include <cstdlib>
#include <thread>

#include <fcntl.h>

#include "base/digest.h"
#include "db/core/lease.h"
#include "fleet/upload.h"
#include "project/init.h"
#include "stack/backup/backup_file.h"
#include "support/admin.h"

namespace allot::test {
namespace {

// The folder is read only when the dump has ended, so this holds a backup between the two.
constexpr const char* lingering_dump = R"sh(#!/bin/sh
PATH=${PATH#*:} mariadb-dump "$@" || exit
: > "$0.done"
until [ -e "$0.go" ]; do sleep 0.1; done
)sh";

// A host that talks to the project's web server. Its answer to a job is a word and the job's input.
struct WebHost {
  [[nodiscard]] static std::string post(const std::string& address, const std::string& body) {
    return run({{"curl", "-s", "--noproxy", "*", "--data-binary", body, address}}).output;
  }

  // Reports what it has finished. Returns how many tasks it got.
  std::size_t call() {
    reply = fleet::Reply(post(url + "cgi-bin/cgi", computer.request()));
    computer.accept(reply);
    return reply.tasks().size();
  }

  [[nodiscard]] std::string input_of(const std::string& task) const {
    const std::string job = task.substr(0, task.rfind('_'));
    for (const xml::Element& file : reply.all("file_info")) {
      if (file["name"].text().ends_with('_' + job + "_0") && !file["max_nbytes"])
        return fetch_page(file["url"].text());
    }
    return "";
  }

  void compute(const std::string& word) {
    computer.finish_all(0, 0.01);
    for (fleet::FinishedTask& task : computer.finished) {
      const std::string answer = word + ' ' + input_of(task.name);
      const fleet::UploadCertificate file = fleet::certificates_for(reply, task.name).at(0);
      CHECK_THAT(post(url + "cgi-bin/file_upload_handler", fleet::upload_request(file, answer)),
                 Has("<status>0<"));
      task.files.push_back({file.name, answer.size(), md5_hex(answer)});
    }
  }

  // Until it has had that many more tasks, and has reported them.
  void work(std::size_t tasks, const std::string& word) {
    std::size_t had = 0;
    REQUIRE(eventually([&] {
      had += call();
      compute(word);
      return had >= tasks && computer.finished.empty();
    }));
  }

  std::string url;
  fleet::Computer computer;
  fleet::Reply reply{""};
};

// -1 if a folder was renamed meanwhile.
std::ptrdiff_t count_files(const fs::path& folder) {
  try {
    return std::ranges::count_if(fs::recursive_directory_iterator(folder),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  } catch (const fs::filesystem_error&) {
    return -1;
  }
}

TEST_CASE_METHOD(Admin, "a backup taken under load restores elsewhere, and its batch finishes",
                 "[restore]") {
  if (skipped_unless(std::getenv("ALLOT_TEST_MYSQLD") == nullptr, "MariaDB")) return;
  constexpr std::size_t jobs = 24;
  const ScratchFolder outside;
  const fs::path dump = outside.path() / "mariadb-dump";
  const fs::path file = outside.path() / "the backup";
  write_file(dump, lingering_dump, fs::perms::owner_all);
  write_file(folder() / "program", "#!/bin/sh\n");
  for (std::size_t i = 1; i <= jobs; ++i)
    write_file(folder() / "inputs" / std::to_string(i), std::to_string(i));
  const std::string url = fmt::format("http://127.0.0.1:{}/", stack::free_port());
  init_on_shared_database(url);
  configure(
      "<min_sendwork_interval>0</min_sendwork_interval><max_wus_to_send>1</max_wus_to_send>"
      "<allot_limit_risk>0</allot_limit_risk><allot_finish_batches>0</allot_finish_batches>");
  succeeds({"up"});
  succeeds({"app", "add", "app", "program"});
  succeeds({"submit", "app", "--each", "inputs", "--batch", "b", "--runtime", "1s"});
  // With its four CPUs, it gets four tasks at a time.
  WebHost host{url, {.key = succeeds({"user", "add", "ann@example.org"}), .seconds = 1e5}};

  // At the dump four jobs have ended, four are just reported, and four are in progress.
  REQUIRE(eventually([&] { return host.call() == 4; }));
  host.compute("right");
  REQUIRE(host.call() == 4);
  REQUIRE(eventually([&] { return count_files(folder() / "results") == 4; }));
  host.compute("right");
  REQUIRE(host.call() == 4);
  Process backup({.arguments = {sibling_program("allot"), "backup", file},
                  .directory = folder(),
                  .output = outside.path() / "output",
                  .environment = {{"PATH", outside.path().string() + ':' + std::getenv("PATH")}}});
  backup.await([&] { return fs::exists(dump.string() + ".done"); });

  // The whole batch ends before the folder is read. None of the later answers may survive.
  host.compute("right");
  host.work(jobs - 12, "undone");
  succeeds({"wait", "b", "--timeout", "4m"});
  std::this_thread::sleep_for(
      std::chrono::seconds(2));  // Time enough to delete, if it were going to.
  CHECK_FALSE(fs::exists(file));
  write_file(dump.string() + ".go", "");
  backup.require_success();
  CHECK(fs::status(file).permissions() == owner_only);
  CHECK(eventually([&] { return count_files(folder() / "upload") == 0; }));
  succeeds({"down"});

  const fs::path elsewhere = folder().parent_path() / "a <new> & place";
  succeeds({"restore", file, elsewhere});
  fs::remove_all(folder());
  move_to(elsewhere);
  CHECK(config::load_project(folder()).options.key_dir == folder() / "keys");
  CHECK(fs::status(folder() / "keys/code_sign_private").permissions() == owner_only);
  succeeds({"up"});
  host.work(jobs - 8, "right");
  succeeds({"collect", "b", "outputs", "--timeout", "4m"});
  for (std::size_t i = 1; i <= jobs; ++i)
    CHECK(read_file(folder() / "outputs" / std::to_string(i) / "stdout") ==
          fmt::format("right {}", i));
}

struct SavedProject : Admin {
  SavedProject() {
    init_on_shared_database(fmt::format("http://127.0.0.1:{}/", stack::free_port()));
    db::Connection database(login);
    project::prepare_database(database);
  }

  const ScratchFolder outside;
  const fs::path file = outside.path() / "backup";
  const fs::path target = outside.path() / "new";
  const DatabaseLogin& login = DatabaseServer::instance().login;
};

TEST_CASE_METHOD(SavedProject, "a backup replaces only a backup, and leaves nothing if it fails",
                 "[backup_files]") {
  fails({"backup", "config.xml"}, "is not an earlier backup");
  fails({"backup", "download/backup"}, "would be published");
  fails({"backup", outside.path() / "none/backup"}, "there is no folder");
  succeeds({"backup", file});
  succeeds({"backup", file});
  const std::string earlier = read_file(file);

  configure("<allot_disk_reserve_mb>1e9</allot_disk_reserve_mb>");
  fails({"backup", file}, "put the backup on another disk");
  configure("<allot_disk_reserve_mb>0</allot_disk_reserve_mb>");
  const Run cut = run({{"sh", "-c", R"(trap '' XFSZ; ulimit -f 4; exec "$0" backup "$1")",
                        sibling_program("allot"), file},
                       folder()});
  CHECK_THAT(cut.output, Has("cannot write " + file.string() + ": File too large"));
  CHECK(read_file(file) == earlier);
  CHECK(count_files(outside.path()) == 1);
}

TEST_CASE_METHOD(SavedProject, "a backup holds no other backup, and keeps the downloads' note",
                 "[backup_files]") {
  write_file(folder() / "results/lost+found/orphan", "");
  write_file(folder() / "mine.tgz", "of the admin's own");
  fs::create_directory(folder() / "saved");
  for (const char* name : {"monday", "saved/tuesday", "saved/wednesday"})
    succeeds({"backup", name});

  std::string names;
  stack::BackupReader reader(folder() / "saved/wednesday");
  while (const auto member = reader.next()) names += member->name + '\n';
  CHECK_THAT(names, Has("mine.tgz") && Has("run/downloads_closed") && !Has("monday") &&
                        !Has("tuesday") && !Has("lost+found"));
}

TEST_CASE_METHOD(SavedProject, "a backup waits for the life cycle of the release before",
                 "[backup_files]") {
  db::Connection earlier(login);
  std::optional<db::Lease> step(std::in_place, earlier, "life_cycle");
  Process backup({.arguments = {sibling_program("allot"), "backup", file}, .directory = folder()});
  backup.await([&] {
    return earlier.value<bool>(
        db::Sql("SELECT 1 FROM information_schema.processlist"
                " WHERE info LIKE 'SELECT GET_LOCK%life_cycle%'"));
  });
  step.reset();
  backup.require_success();
}

TEST_CASE_METHOD(SavedProject, "a restore refuses a bad file or folder, and leaves nothing",
                 "[backup_files]") {
  succeeds({"backup", file});
  const std::string whole = read_file(file);
  fails({"restore", file, folder()}, "is not empty");
  fails({"restore", target, outside.path() / "other"}, "cannot read");
  fails({"restore", "config.xml", target}, "is not a file that `allot backup` has made");
  for (const std::size_t size : {whole.size() / 2, whole.size() - 1}) {
    write_file(file, whole.substr(0, size));
    fails({"restore", file, target}, "is cut short");
  }
  std::string changed = whole;
  changed[changed.size() - 6] ^= 1;
  write_file(file, changed);
  fails({"restore", file, target}, "is damaged");

  write_file(file, whole);
  const std::string manifest = stack::BackupReader(file).manifest();
  const auto forge = [&](const stack::BackupMember& member) {
    stack::BackupWriter writer(Descriptor(open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC)),
                               file);
    writer.begin({.name = std::string(stack::manifest_member), .size = std::ssize(manifest)});
    writer.write(manifest);
    writer.begin(member);
    writer.finish();
  };
  forge({.name = "project/../../../escaped"});
  fails({"restore", file, target}, "is damaged");
  CHECK_FALSE(fs::exists(target));
  CHECK(count_files(outside.path()) == 1);
}

TEST_CASE_METHOD(SavedProject,
                 "a restore brings in outside folders, and takes only an empty database",
                 "[backup_files]") {
  const std::string odd = "caf\xC3\xA9 \xFF " + std::string(150, 'x');
  write_file(outside.path() / "answers/b" / odd, "answer");
  configure("<allot_results_dir>" + (outside.path() / "answers").string() + "</allot_results_dir>");
  fs::create_symlink("html", folder() / "link");
  db::Connection database(login);
  const std::string bytes("\0\xFF'\\\n\r", 6);
  succeeds({"user", "add", "ann@example.org"});
  database.execute(db::Sql("UPDATE user SET global_prefs = {}, name = '\xF0\x9F\x99\x82'", bytes));
  succeeds({"backup", file});

  write_file(outside.path() / "password", login.password);
  const std::vector<std::string> restore{"restore",
                                         file,
                                         target,
                                         "--db-host",
                                         login.host,
                                         "--db-password-file",
                                         outside.path() / "password"};
  fails(restore, "has tables already");
  database.execute(db::Sql("DROP DATABASE boinc"));
  database.execute(db::Sql("CREATE DATABASE boinc"));
  write_file(target / ".restoring/project/config.xml", "what a killed restore left");
  succeeds(restore);

  const config::Project restored = config::load_project(target);
  CHECK(read_file(target / restored.options.results_dir / "b" / odd) == "answer");
  CHECK(fs::path(restored.options.results_dir).is_relative());
  CHECK(fs::read_symlink(target / "link") == "html");
  CHECK_THAT(restored.config, Has("<!-- Idle clients call"));
  CHECK(db::Connection(restored.options.database)
            .value<std::string>(db::Sql("SELECT CONCAT(global_prefs, name) FROM user")) ==
        bytes + "\xF0\x9F\x99\x82");
}

}  // namespace
}  // namespace allot::test
