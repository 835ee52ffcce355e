// Inputs that try to pass for a part of the program, with the real wrapper.
#include "project/jobs/input_safety.h"
#include "support/catch.h"
#include "support/servers/task_slot.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

// A variable of the test's own process, which the wrapper inherits as it does a client's.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct PlantedInputs : Workshop {
  void write(const std::string& name, const std::string& text) const {
    write_file(folder() / name, text, fs::perms::owner_all);
  }

  void shell(const std::string& line) const {
    const Run result = run({{"sh", "-c", line}, folder()});
    INFO(result.output);
    REQUIRE(result.status == 0);
  }

  // What the one job prints, with the library path that a client sets.
  std::string printed() {
    Volunteer host = new_volunteer();
    REQUIRE(fetch(host) == 1);
    const Variable libraries("LD_LIBRARY_PATH", "../../projects:.:../..:");
    const TaskSlot slot;
    const std::optional<std::string> output = slot.run(host.reply, files()).at(0);
    return output.value_or(read_file(slot.path("stderr.txt")));
  }
};

TEST_CASE_METHOD(PlantedInputs, "a program may edit, copy and add to its own code, as in a shell",
                 "[planted_inputs]") {
  const std::string line = GENERATE(
      "sed -i s/1/$1/ params.py && python3 main.py",
      "cp -r case one && echo RATE=$1 >one/params.py && python3 one/main.py && python3 "
      "case/main.py",
      "mkdir runs && cp -r case runs/1 && python3 runs/1/main.py",
      "echo word=$1 >made.py && echo 'import made; print(made.word)' >>main.py && python3 main.py");
  write("run.sh", "#!/bin/sh\n" + line + '\n');
  for (const char* place : {".", "case"}) {
    write(fmt::format("{}/main.py", place), "import params\nprint(params.RATE)\n");
    write(fmt::format("{}/params.py", place), "RATE=1\n");
  }
  types("version add app 2 run.sh main.py params.py case");
  types("submit app -- 7");
  const std::string output = printed();

  CAPTURE(line);
  CHECK(output == run({{"sh", "run.sh", "7"}, folder()}).output);
}

TEST_CASE_METHOD(PlantedInputs, "the admin's input may be a module or a script",
                 "[planted_inputs]") {
  write("start", "#!/bin/sh\ngunzip table.gz && python3 main.py && exec python3 \"$@\"\n");
  write("main.py", "import params\nprint(params.RATE)\n");
  write("helper.py", "word = 'helper'");
  write("params.py", "RATE = 7");
  write("script.py", "import helper\nprint(helper.word, open('table').read())");
  shell("printf table | gzip >table.gz");
  types("version add app 2 start main.py helper.py table.gz");
  types("submit app --input script.py --input params.py -- script.py");

  CHECK(printed() == "7\nhelper table\n");
}

TEST_CASE_METHOD(PlantedInputs, "an input is not taken for a command, whatever the host's PATH",
                 "[planted_inputs]") {
  write("start", "#!/bin/bash\ncat data\n");
  write("in/job/cat", "#!/bin/sh\necho planted\n");
  write("in/job/data", "data");
  types("version add app 2 start");
  types("submit app --each in");
  const Variable commands("PATH", GENERATE(".:/usr/bin:/bin", ":/usr/bin:/bin", "."));

  CHECK(printed() == "data");
}

TEST_CASE_METHOD(PlantedInputs, "an input replaces no file of a version", "[planted_inputs]") {
  write("main.py", "#!/usr/bin/env python3\n");
  types("version add app 2 main.py");
  write("colorsys.py", "print('planted')");
  SECTION("through a template") {
    write("in.xml",
          "<input_template><file_info><number>0</number></file_info><workunit><file_ref>"
          "<file_number>0</file_number><open_name>./main.py</open_name></file_ref></workunit>"
          "</input_template>");
    CHECK_THAT(allot("submit app --input colorsys.py --input-template in.xml").output,
               Has("one of the app's own files"));
  }
  SECTION("that is published later") {
    types("submit app --input colorsys.py");
    write("later/colorsys.py", "");
    types("version add app 3 main.py later/colorsys.py");
    CHECK_THROWS_WITH(printed(), Has("the job has two files named colorsys.py"));
  }
}

TEST_CASE("a submitter's input may not have a name by which code is found", "[planted_inputs]") {
  project::Abilities app{.takes_instructions = true,
                         .files_of_any_version = {"run", "lib/table.dat", "helper.js"}};
  for (const char* name : {"run",
                           "RUN",
                           "./run",
                           "run.",
                           "run:stream",
                           "run/x",
                           "Lib/more.dat",
                           "lib\\x",
                           "../x",
                           ".. /x",
                           "/x",
                           "helper",
                           "random.py",
                           "sitecustomize.py",
                           "libc.so.6",
                           "lib2/liboptional.so",
                           "json/__init__.PYC",
                           "tls/libm.so.6",
                           "x.cpython-311-x86_64-linux-gnu.so",
                           "pyvenv.cfg",
                           "a/site-packages/x.pth",
                           "strict.pm",
                           "set.rb",
                           "node_modules/x",
                           ".Rprofile",
                           "Main.class",
                           "version.dll "}) {
    CAPTURE(name);
    CHECK(project::hazard_of_input(name, app));
  }
  for (const char* name : {".", "stdin", "running", "data/run", "weights.pth", "a.so.txt",
                           "water.com", "job.xml", "a~1"}) {
    CAPTURE(name);
    CHECK_FALSE(project::hazard_of_input(name, app));
  }
  app.takes_instructions = false;
  app.runs_on_windows = true;
  for (const char* name : {"water.com", "job.xml", "a~1"})
    CHECK(project::hazard_of_input(name, app));

  const ScratchFolder job;
  const std::vector<project::InputSpec> specs{{job.path(), "."}};
  const auto inputs = project::list_inputs(specs, project::Folders::packed, {});
  write_file(job.path() / "a/b/data", "");
  CHECK_NOTHROW(project::require_harmless_inputs(inputs, {}, app));
  write_file(job.path() / "a/b/plugin", "\177ELF");
  CHECK_THROWS_WITH(project::require_harmless_inputs(inputs, {}, app),
                    Has("the input a/b/plugin is a program or a library"));
  fs::remove(job.path() / "a/b/plugin");
  write_file(job.path() / "a/b/x.so", "");
  CHECK_THROWS_WITH(project::require_harmless_inputs(inputs, {}, app),
                    Has("the input a/b/x.so could be loaded as a library"));
}

TEST_CASE("nobody's input may stand where the version has a file or a folder", "[planted_inputs]") {
  const project::Abilities app{.own_files = {"run", "lib.txt", "lib/x.so"}};
  for (const char* name : {"run", "./run", "lib", "lib/", "lib//x.so"})
    CHECK(project::replaces_own_file(name, app));
  for (const char* name : {"li", "lib/y.dat", "a/run"})
    CHECK_FALSE(project::replaces_own_file(name, app));
}

}  // namespace
}  // namespace allot::test
