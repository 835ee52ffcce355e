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

constexpr const char* python_program = R"(#!/usr/bin/env python3
import json, random, helper, pkg.part
try:
    import optional
except ImportError:
    print(helper.word, pkg.part.word, open("table.dat").read(), open("data").read())
)";

TEST_CASE_METHOD(PlantedInputs, "Python finds the version's modules, and none of the inputs",
                 "[planted_inputs]") {
  write("main.py", python_program);
  write("start", "#!/bin/sh\ncd \"$(dirname \"$0\")\" && python3 main.py\n");
  write("helper.py", "word = 'helper'");
  write("pkg/part.py", "word = 'part'");
  write("table.dat", "table");
  types(fmt::format("version add app 2 {} helper.py pkg table.dat",
                    GENERATE("main.py", "start main.py")));
  for (const char* name :
       {"random.py", "json/__init__.py", "optional.py", "sitecustomize.py", "usercustomize.py"})
    write(fmt::format("in/job/{}", name), "print('planted')");
  write("in/job/x.pth", "import os; print('planted')");
  write("in/job/pyvenv.cfg", "home = .");
  write("in/job/python3", "#!/bin/sh\necho planted\n");
  write("in/job/data", "data");
  types("submit app --each in");
  const Variable modules("PYTHONPATH", ":.");
  const Variable commands("PATH", fmt::format(".:{}", std::getenv("PATH")));

  CHECK(printed() == "helper part table data\n");
}

TEST_CASE_METHOD(PlantedInputs,
                 "a template's input, or one that a later version has too, is not loaded",
                 "[planted_inputs]") {
  write("main.py", "#!/usr/bin/env python3\nimport colorsys\nprint(open('colorsys.py').read())\n");
  types("version add app 2 main.py");
  write("colorsys.py", "print('planted')");
  SECTION("of a template") {
    write("in.xml",
          "<input_template><file_info><number>0</number></file_info><workunit><file_ref>"
          "<file_number>0</file_number><open_name>colorsys.py</open_name></file_ref></workunit>"
          "</input_template>");
    types("submit app --input colorsys.py --input-template in.xml");
    CHECK(printed() == "print('planted')\n");

    shell("sed -i s,colorsys.py,./main.py, in.xml");
    CHECK_THAT(allot("submit app --input colorsys.py --input-template in.xml").output,
               Has("one of the app's own files"));
  }
  SECTION("of a later version") {
    types("submit app --input colorsys.py");
    write("later/colorsys.py", "");
    types("version add app 3 main.py later/colorsys.py");
    CHECK_THROWS_WITH(printed(), Has("the job has two files named colorsys.py"));
  }
}

TEST_CASE_METHOD(PlantedInputs, "the loader finds the version's libraries, and none of the inputs",
                 "[planted_inputs]") {
  write("word.cpp", "#include <stdio.h>\nstatic int said = puts(WORD);\n");
  write("main.cpp",
        "#include <dlfcn.h>\nint main() {\n"
        "  dlopen(\"libown.so\", RTLD_NOW);\n  dlopen(\"liboptional.so\", RTLD_NOW);\n}\n");
  shell(R"(mkdir -p in/job/lib && g++ main.cpp -o main -ldl '-Wl,-rpath,$ORIGIN:$ORIGIN/lib' &&
           g++ -shared -fPIC -DWORD='"own"' word.cpp -o libown.so &&
           g++ -shared -fPIC -DWORD='"planted"' word.cpp -o in/job/liboptional.so &&
           cp in/job/liboptional.so in/job/lib && cp in/job/liboptional.so in/job/libc.so.6)");
  types("version add app 2 main libown.so");
  types("submit app --each in");

  CHECK(printed() == "own\n");
}

TEST_CASE_METHOD(PlantedInputs, "the admin may still give an interpreter a script as an input",
                 "[planted_inputs]") {
  write("start", "#!/bin/sh\ngunzip table.gz && exec python3 \"$@\"\n");
  write("helper.py", "word = 'helper'");
  write("script.py", "import helper\nprint(helper.word, open('table').read())");
  shell("printf table | gzip >table.gz");
  types("version add app 2 start helper.py table.gz");
  types("submit app --input script.py -- script.py");

  CHECK(printed() == "helper table\n");
}

TEST_CASE("a submitter's input may not have a name by which code is found", "[planted_inputs]") {
  project::Abilities app{.takes_instructions = true,
                         .files_of_any_version = {"run", "lib/table.dat"}};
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
                           "random.py",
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
