#include <fcntl.h>
#include <fmt/format.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "support/catch.h"
#include "support/servers/task_slot.h"
#include "wrapping/failure.h"
#include "wrapping/instructions.h"

namespace allot::test {
namespace {

struct TaskFolder : TaskSlot {
  // The id that the program writes to that file.
  [[nodiscard]] pid_t await_id(const std::string& name) const {
    REQUIRE(eventually(
        [&] { return fs::exists(job_path(name)) && fs::file_size(job_path(name)) > 0; }));
    return std::stoi(read_file(job_path(name)));
  }

  static bool is_gone(pid_t id) {
    const auto status = process_status(id);
    return status.empty() || status[0] == "Z";
  }
};

// It counts on from what its file has, and waits at 5 until it is allowed to go on.
constexpr const char* counting_script = R"sh(
echo changed >>input
for i in $(seq $(($(cat count 2>/dev/null) + 1)) 12); do
  echo $i; echo $i >>out.txt; echo $i >count
  [ $i != 5 ] || [ -e ../../go_on ] || { echo $$ >waiting; sleep 100; }
done)sh";

TEST_CASE_METHOD(TaskFolder, "the wrapper gives a program its files, and the client its status",
                 "[wrapper]") {
  write_file(path("../../projects/input"), "text\n");
  write_file(path("stdin"), "<soft_link>../../projects/input</soft_link>\n");
  write_file(path("stdout"), "<soft_link>../../projects/output</soft_link>\n");

  const int status = GENERATE(0, 3);
  CHECK(start(fmt::format(R"(echo "$1"; cat; exit {})", status)).wait() == status);
  CHECK(read_file(path(status == 0 ? "../../projects/output" : "allot_stdout")) ==
        "an argument\ntext\n");
  CHECK(read_file(path("boinc_finish_called")) == fmt::format("{}\n", status));
}

TEST_CASE_METHOD(TaskFolder, "the client's orders reach whatever the program starts", "[wrapper]") {
  Process wrapper =
      start(fmt::format("{} sleep 100 & echo $! >child; wait", GENERATE("", "setsid")));
  const pid_t child = await_id("child");
  const auto reaches = [&](std::string_view states) {
    return eventually([&] {
      const auto status = process_status(child);
      return contains(states, status.empty() ? "Z" : status[0]);
    });
  };

  order("<suspend/>");
  CHECK(reaches("T"));
  order("<resume/>");
  CHECK(reaches("S"));
  order("<quit/>");
  CHECK(wrapper.wait() == 0);
  CHECK(reaches("Z"));
  CHECK_FALSE(fs::exists(path("boinc_finish_called")));
}

TEST_CASE_METHOD(TaskFolder, "a restarted program has a clean folder, unless it is resumable",
                 "[wrapper]") {
  const std::string manner = GENERATE("", "version", "job");
  write_file(path("allot_program"), manner == "version" ? "program\nresumable" : "program");
  const std::string argument = wrapping::encode({.resumable = manner == "job"});
  write_file(path("input"), "pristine\n");
  Process first = start(counting_script, argument);
  std::ignore = await_id("waiting");
  first.stop(GENERATE(SIGTERM, SIGKILL));
  write_file(path("../go_on"), "");

  REQUIRE(start(counting_script, argument).wait() == 0);
  const std::string right = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n";
  CHECK(read_file(path("out.txt")) == right);
  CHECK(read_file(path("stdout")) == right);
  CHECK(read_file(path("input")) ==
        (manner.empty() ? "pristine\nchanged\n" : "pristine\nchanged\nchanged\n"));
  CHECK(fs::exists(path("waiting")) == !manner.empty());
}

TEST_CASE_METHOD(TaskFolder, "a program that has ended is not run again", "[wrapper]") {
  write_file(path("log"), "");
  for (int run = 0; run < 2; ++run) REQUIRE(start("echo once >>log").wait() == 0);

  CHECK(read_file(path("log")) == "once\n");
}

TEST_CASE_METHOD(TaskFolder, "no process outlives a wrapper that is killed", "[wrapper]") {
  Process wrapper = start(
      "echo $PPID >keeper; (setsid sleep 100 & echo $! >orphan); sh -c 'sleep 100 & echo $! "
      ">grandchild; wait'");
  const pid_t keeper = await_id("keeper");
  const std::array survivors{await_id("orphan"), await_id("grandchild")};
  SECTION("by SIGTERM") { wrapper.stop(SIGTERM); }
  SECTION("by SIGKILL") { wrapper.stop(SIGKILL); }
  SECTION("in its keeper") {
    kill(keeper, SIGKILL);
    wrapper.wait();
  }
  CHECK_FALSE(fs::exists(path("boinc_finish_called")));
  CHECK(eventually([&] { return std::ranges::all_of(survivors, is_gone); }));
}

TEST_CASE_METHOD(TaskFolder,
                 "what survives both the wrapper and its keeper dies before the next run",
                 "[wrapper]") {
  Process wrapper = start("echo $PPID >keeper; setsid sleep 100 & echo $! >child; wait");
  const pid_t keeper = await_id("keeper");
  const pid_t child = await_id("child");
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const pid_t id : {wrapper.id(), keeper}) kill(id, signal);
  }
  wrapper.wait();
  REQUIRE_FALSE(is_gone(child));

  CHECK(start("true").wait() == 0);
  CHECK(is_gone(child));
}

TEST_CASE_METHOD(TaskFolder, "a daemon ends with its job, and the end of a pipeline may finish",
                 "[wrapper]") {
  REQUIRE(start("setsid sleep 100 & echo $! >daemon; (sleep 0.3; echo late) &").wait() == 0);

  CHECK(is_gone(await_id("daemon")));
  CHECK(read_file(path("stdout")) == "late\n");
}

TEST_CASE_METHOD(TaskFolder, "a straggler is awaited while it writes, and ended once it is idle",
                 "[wrapper]") {
  REQUIRE(start("(for i in 1 2 3 4 5 6 7; do sleep 1; echo $i; done) & sleep 100 & echo $! >idle")
              .wait() == 0);

  CHECK(read_file(path("stdout")) == "1\n2\n3\n4\n5\n6\n7\n");
  CHECK(is_gone(await_id("idle")));
}

TEST_CASE_METHOD(TaskFolder, "a program may seek in its standard output", "[wrapper]") {
  REQUIRE(start("grep flags /proc/$$/fdinfo/1 | cut -f2 >flags").wait() == 0);

  CHECK((std::stoi(read_file(job_path("flags")), nullptr, 8) & O_APPEND) == 0);
}

TEST_CASE_METHOD(TaskFolder, "a program gets the signals that it would get in a shell",
                 "[wrapper]") {
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  Process wrapper = start("exec grep -E 'Sig(Blk|Ign)' /proc/self/status");
  std::signal(SIGPIPE, before);

  REQUIRE(wrapper.wait() == 0);
  CHECK(read_file(path("stdout")) == "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

TEST_CASE_METHOD(TaskFolder, "an output that cannot be sent fails the task, and is named",
                 "[wrapper]") {
  const auto [script, job, message] =
      GENERATE(table<std::string, wrapping::Instructions, std::string>({
          {"true", {.outputs = {"res"}}, "left no output res"},
          {"touch a.txt .b.dat", {.outputs = {"*.dat"}}, "left no output *.dat"},
          {"mkdir res; mkfifo res/pipe",
           {.outputs = {"res"}},
           "res/pipe is neither a file nor a folder"},
          {"mkdir res", {.template_outputs = {"res"}}, "res is a folder"},
      }));

  CHECK(start(script, wrapping::encode(job)).wait() == 1);
  CHECK_THAT(read_file(path("stderr.txt")), Has(message));
}

TEST_CASE_METHOD(TaskFolder, "a failure ends as a success that lacks an output, and says why",
                 "[wrapper]") {
  const auto [script, status, cause] = GENERATE(table<std::string, int, std::string>({
      {"touch res; exit 3", 3, "exited with status 3"},
      {"kill -SEGV $$", 139, "Segmentation fault"},
      {"echo ']]></stderr_out>' >&2; exit 4", 4, "status 4"},
      {"true", wrapping::output_missing, "left no output res"},
      {"seq 2000 >res", wrapping::output_too_large, "res has 8893 bytes, and its limit is 8000"},
      {"mkdir res; seq 2000 >res/a", wrapping::output_too_large, "its limit is 8000"},
      {R"(yes é | head -c 300000 >&2; printf '\0unended' >&2; exit 1)", 1, "status 1"},
  }));
  const wrapping::Instructions job{
      .outputs = {"res"}, .limits = {8000}, .keeps_stdout = true, .reports_failure = true};

  CHECK(start("echo hello; " + script, wrapping::encode(job)).wait() == 0);
  CHECK(read_file(path("boinc_finish_called")) == "0\n");
  CHECK_FALSE(fs::exists(path(wrapping::output_slot(0))));
  CHECK(read_file(path(wrapping::output_slot(1))) == "hello\n");
  const std::string messages = read_file(path("stderr.txt"));
  const wrapping::Failure failure = wrapping::failure_in(messages).value_or(wrapping::Failure{});
  CHECK(failure.status == status);
  CHECK_THAT(failure.cause, Has(cause));
  CHECK_THAT(messages, Has("ended with:\nhello\n") && !Has(std::string(1, '\0')) && !Has("]]>") &&
                           !Has("</stderr_out>"));
  CHECK(contains(messages, "bytes cut on the client") == (status == 1));
  const auto escapes = std::ranges::count_if(messages, [](unsigned char c) { return c > 127; });
  CHECK(std::ssize(messages) + (5 * escapes) < 63L * 1024);
}

TEST_CASE_METHOD(TaskFolder, "a program that prints without end is stopped at its limit",
                 "[wrapper]") {
  const wrapping::Instructions job{
      .outputs = {"res", "stdout"}, .limits = {100, 100}, .reports_failure = true};
  CHECK(start("seq 100; sleep 1000", wrapping::encode(job)).wait() == 0);
  CHECK_THAT(read_file(path("stderr.txt")), Has("the output stdout has 292 bytes"));
}

TEST_CASE_METHOD(TaskFolder, "a program that fills its disk is stopped before the client notices",
                 "[wrapper]") {
  write_file(path("init_data.xml"),
             "<app_init_data>\n <rsc_disk_bound>100000.000000</rsc_disk_bound>\n");
  CHECK(start("seq 100000 >big; sleep 1000",
              wrapping::encode({.outputs = {"res"}, .reports_failure = true}))
            .wait() == 0);
  CHECK_THAT(read_file(path("stderr.txt")), Has("status 196: it used more than the 100000 bytes"));
  CHECK_FALSE(fs::exists(job_path("big")));
}

TEST_CASE_METHOD(TaskFolder, "a program cannot pass for failed by what it prints", "[wrapper]") {
  CHECK(start(fmt::format("echo '{}' >&2", wrapping::failure_line({1, "so"}))).wait() == 0);
  CHECK_FALSE(wrapping::failure_in(read_file(path("stderr.txt"))));
}

}  // namespace
}  // namespace allot::test
