#include <fstream>

#include "base/text.h"
#include "stack/process.h"
#include "support/catch.h"

namespace allot::test {
namespace {

// A task's folder, as a client prepares it.
class TaskFolder {
 public:
  [[nodiscard]] fs::path path(const char* name) const { return scratch_.path() / "slots/0" / name; }

  [[nodiscard]] stack::Process start(const std::string& script) const {
    write_file(path("allot_program"), "program");
    write_file(path("program"), "#!/bin/sh\n" + script, fs::perms::owner_all);
    write_file(path("boinc_mmap_file"), std::string(8192, '\0'));
    return stack::Process({.arguments = {stack::sibling_program("allot-wrapper"), "an argument"},
                           .directory = path("")});
  }

  void order(const std::string& message) const {
    std::fstream file(path("boinc_mmap_file"));
    file.seekp(1) << message << '\0' << std::flush;
    file.seekp(0) << '\1';
  }

 private:
  stack::ScratchFolder scratch_;
};

TEST_CASE_METHOD(TaskFolder, "the wrapper gives a program its files, and the client its status",
                 "[wrapper]") {
  write_file(path("../../projects/input"), "text\n");
  write_file(path("stdin"), "<soft_link>../../projects/input</soft_link>\n");
  write_file(path("stdout"), "<soft_link>../../projects/output</soft_link>\n");

  CHECK(start(R"(echo "$1"; cat; exit 3)").wait() == 3);
  CHECK(read_file(path("../../projects/output")) == "an argument\ntext\n");
  CHECK(read_file(path("boinc_finish_called")) == "3\n");
}

TEST_CASE_METHOD(TaskFolder, "the client's orders reach whatever the program starts", "[wrapper]") {
  stack::Process wrapper = start("sleep 100 & echo $! >draft; mv draft child; wait");
  wrapper.await([&] { return fs::exists(path("child")); });
  const pid_t child = std::stoi(read_file(path("child")));
  const auto reaches = [&](std::string_view states) {
    return stack::eventually([&] {
      const auto status = stack::process_status(child);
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

}  // namespace
}  // namespace allot::test
