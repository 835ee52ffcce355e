// Ordinary programs under the real client, which is restarted while it holds their tasks.
#include "project/apps/apps.h"
#include "support/admin.h"

namespace allot::test {
namespace {

constexpr const char* chores = R"sh(#!/bin/sh
chore=$1; shift
case $chore in
  count)
    echo changed >>input
    for i in $(seq 12); do
      echo $i >>out.txt
      [ $i != 5 ] || [ -e "$1.go" ] || { touch "$1"; setsid sh -c "while :; do echo stray >>$PWD/out.txt; sleep 0.1; done" & wait; }
    done ;;
  echo) printf '[%s]' "$@" ;;
  folders) mkdir -p res/deep; cp -r sub res/deep; echo 1 >a.dat; echo 2 >'b c.dat' ;;
  flaky) mkdir "$1" && exit 1; echo second try ;;
esac
)sh";

// It stands in for the wrapper of the first release, which left outputs to the client.
constexpr const char* earlier_wrapper = R"sh(#!/bin/sh
if [ "$1" = "a folder" ]; then mkdir res; else echo "$1" >res; fi
echo 0 >boinc_finish_called
)sh";

struct OneClient : Admin {
  OneClient() {
    succeeds({"init", "--url", fmt::format("http://127.0.0.1:{}/", stack::free_port())});
    configure(
        "<min_sendwork_interval>0</min_sendwork_interval><next_rpc_delay>2</"
        "next_rpc_delay><one_result_per_user_per_wu/>");
    succeeds({"up"});
  }

  void submit(const std::string& batch, std::vector<std::string> options) const {
    options.insert(options.begin(),
                   {"submit", "app", "--batch", batch, "--fpops", "1e9", "--fpops-bound", "1e15"});
    succeeds(options);
  }

  [[nodiscard]] std::string collected(const std::string& batch, const std::string& file) const {
    const Run collect = allot({"collect", batch, batch, "--timeout", "4m"});
    INFO(collect.output << read_file(config::log_directory(folder()) / "client1.out"));
    REQUIRE(collect.status == 0);
    return read_file(folder() / batch / file);
  }

  void restart_client() const {
    crash("client1");
    succeeds({"up", "--clients", "1"});
  }
};

TEST_CASE_METHOD(OneClient, "a job gives what it gives in a shell, though the client is restarted",
                 "[wrapped_client]") {
  write_file(folder() / "chores", chores);
  write_file(folder() / "input", "pristine\n");
  write_file(folder() / "in/job/sub/sub/file", "deep");
  succeeds({"app", "add", "app", "chores"});
  const std::string midway = folder().parent_path() / "midway";
  std::string numbers;
  for (int i = 1000; i < 4000; ++i) numbers += fmt::format(" {}", i);
  submit("odd", {"--priority", "1", "--command-line", "echo 200 x<y --name='a b' '' é" + numbers});
  submit("count", {"--priority", "2", "--input", "input", "--output", "out.txt", "--output",
                   "input", "--", "count", midway});
  submit("folders", {"--each", "in", "--output", "res", "--output", "*.dat", "--", "folders"});
  succeeds({"up", "--clients", "1"});

  REQUIRE(eventually([&] { return fs::exists(midway); }));
  write_file(midway + ".go", "");
  restart_client();

  CHECK(collected("count", "count/out.txt") == "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n");
  CHECK(collected("count", "count/input") == "pristine\nchanged\n");
  CHECK(collected("odd", "odd/stdout") ==
        "[200][x<y][--name=a b][][é" + replace_all(numbers, " ", "][") + "]");
  CHECK(collected("folders", "job/res/deep/sub/sub/file") == "deep");
  CHECK(collected("folders", "job/b c.dat") == "2\n");
  CHECK(db::Connection(config::load_project(folder()).options.database)
            .value<int>(db::Sql("SELECT COUNT(*) FROM result")) == 3);

  submit("flaky", {"--", "flaky", midway + ".failed"});
  CHECK(collected("flaky", "flaky/stdout") == "second try\n");
}

TEST_CASE_METHOD(OneClient,
                 "under an earlier wrapper jobs still run, and a folder is no empty answer",
                 "[earlier_wrapper]") {
  succeeds({"app", "add", "app"});
  const config::Project files = config::load_project(folder());
  db::Connection database(files.options.database);
  project::publish_release(database, files, project::find_app(database, "app"),
                           {.version = {.number = 100, .platform = linux_64},
                            .files = {{"wrapper", earlier_wrapper, "", true},
                                      {"name", "program", "allot_program", false, true}},
                            .api_version = "7.5.0"});
  submit("file", {"--output", "res", "--command-line", "'a file'"});
  succeeds({"up", "--clients", "1"});
  CHECK(collected("file", "file/res") == "a file\n");

  submit("folder", {"--output", "res", "--", "a folder"});
  const fs::path log = config::log_directory(folder()) / "client1.out";
  CHECK(eventually([&] { return contains(read_file(log), "for task folder_0 absent"); }));
}

}  // namespace
}  // namespace allot::test
