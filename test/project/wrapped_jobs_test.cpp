// From `allot submit` through the real wrapper to `allot collect`.
#include <random>

#include <fmt/ranges.h>

#include "base/digest.h"
#include "base/text.h"
#include "project/files/storage.h"
#include "support/catch.h"
#include "support/workshop.h"
#include "wrapping/archive.h"
#include "wrapping/instructions.h"

namespace allot::test {
namespace {

using Tree = std::map<std::string, std::string>;

// A folder's content is its name with a slash.
Tree tree_at(const fs::path& folder) {
  Tree tree;
  for (const std::string& path : wrapping::tree_of(folder))
    tree[path] = fs::is_directory(folder / path) ? "/" : read_file(folder / path);
  return tree;
}

struct WrappedApp : Workshop {
  void publish(const std::string& text) {
    write_file(folder() / "run", "#!/bin/sh\n" + text + '\n');
    types(fmt::format("version add app {} run", ++versions));
  }

  // As the first release published it.
  void publish_with_earlier_wrapper() {
    publish("true");
    execute(fmt::format(
        "UPDATE app_version SET xml_doc = REPLACE(xml_doc, '{}', '') WHERE version_num = {}00",
        instructions_element, versions));
  }

  [[nodiscard]] Tree collected(const std::string& batch = "b") const {
    types(fmt::format("collect {0} out_{0} --timeout 0", batch));
    return tree_at(project::visible_entries(folder() / ("out_" + batch)).at(0));
  }

  int versions = 1;
};

std::string odd_text(std::mt19937_64& rng) {
  static const std::vector<std::string> pieces{"'",     "\"",    "<",    ">",   "&",
                                               "&amp;", "\n",    "\r",   "\t",  " ",
                                               "é",     "日本",  "\xFF", "\\",  "%41",
                                               ",",     "$HOME", "`",    "#",   "--",
                                               "++",    "[a,b]", "*",    "]]>", "</command_line>",
                                               "a",     "7",     "="};
  std::string text;
  for (auto count = rng() % 5; count > 0; --count) text += pieces[rng() % pieces.size()];
  return text;
}

std::string odd_name(std::mt19937_64& rng) { return replace_all(odd_text(rng), "/", "|"); }

TEST_CASE_METHOD(WrappedApp, "any arguments and file names come back unchanged", "[wrapped_jobs]") {
  publish(
      R"(printf '%s\0' "$@"; mkdir back; for f in f*; do cp -r -- "$f" back; done; cp -- "$1" "o$1")");
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 rng(seed);
    const std::string batch = fmt::format("b{}", seed);
    const std::string shared = "fs" + odd_name(rng);
    const std::string own = "fo" + odd_name(rng);
    const std::string below = "fd" + odd_name(rng);
    Tree expected{{"back", "/"},
                  {"back/" + shared, "shared"},
                  {"o" + shared, "shared"},
                  {"back/" + own, "own"}};
    write_file(folder() / shared, "shared");
    std::vector<std::string> arguments{shared};
    for (auto count = rng() % 8; count > 0; --count) arguments.push_back(odd_text(rng));

    Command submit{
        {sibling_program("allot"), "submit", "app", "--batch", batch, "--each", batch, "--input",
         shared, "--output", "stdout", "--output", "back", "--output", "o" + shared},
        folder()};
    std::string printed = fmt::format("{}", fmt::join(arguments, std::string_view("\0", 1))) + '\0';
    if (seed % 2 == 0) {
      write_file(folder() / batch / own, "own");
      arguments.emplace_back("{input}");
      printed += own + '\0';
    } else {
      const fs::path job = folder() / batch / ("j" + odd_name(rng));
      write_file(job / own, "own");
      write_file(job / below / own, "");
      expected.insert({{"back/" + below, "/"}, {fmt::format("back/{}/{}", below, own), ""}});
    }
    expected["stdout"] = printed;
    if (seed % 3 == 0) {
      std::string line;
      for (const std::string& word : arguments)
        line += " '" + replace_all(word, "'", R"('\'')") + "'";
      submit.arguments.insert(submit.arguments.end(), {"--command-line", line});
    } else {
      submit.arguments.emplace_back("--");
      submit.arguments.insert(submit.arguments.end(), arguments.begin(), arguments.end());
    }
    const Run submitted = run(submit);
    INFO(submitted.output);
    REQUIRE(submitted.status == 0);
    run_task();
    REQUIRE(fmt::to_string(collected(batch)) == fmt::to_string(expected));
  }
}

TEST_CASE("a command line is split as a shell splits it", "[wrapped_jobs]") {
  static const std::vector<std::string> pieces{
      "a",   " ",   "  ",   "\t",    "'b c'", "''",   "\"\"", R"("d\"\\\e")",
      "\\ ", "\\'", "'\\'", "\"'\"", "\\\n",  "'\n'", "--x=", "é"};
  std::mt19937_64 rng(1);
  for (int i = 0; i < 150; ++i) {
    std::string line;
    for (auto count = rng() % 8; count > 0; --count) line += pieces[rng() % pieces.size()];
    std::string ours = "[start]";
    for (const std::string& word : project::shell_words(line)) ours += '[' + word + ']';
    REQUIRE(ours == run({{"sh", "-c", "printf '[%s]' start " + line}}).output);
  }
  CHECK(project::shell_words("200 x<y $HOME * #1") ==
        project::Arguments{"200", "x<y", "$HOME", "*", "#1"});
  CHECK_THROWS_WITH(project::shell_words("it's"), Has("never closed"));
}

TEST_CASE("a line for the client gives it the same arguments, or is refused", "[wrapped_jobs]") {
  std::mt19937_64 rng(1);
  int carried = 0;
  for (int i = 0; i < 3000; ++i) {
    const project::Arguments arguments{odd_text(rng), odd_text(rng)};
    try {
      const std::string state = "<line>" + project::client_line(arguments, false) + "</line>";
      REQUIRE(project::client_words(xml::Document(state).top()["line"].text()) == arguments);
      ++carried;
    } catch (const std::invalid_argument& error) {
      REQUIRE_THAT(error.what(), Has("the argument '"));
    }
  }
  CHECK(carried > 300);
}

TEST_CASE_METHOD(WrappedApp, "equal folders agree, whatever their times and order",
                 "[wrapped_jobs]") {
  publish(R"sh(mkdir -p res/empty res/deep; order="1 2 3"
[ ! -e "$1" ] || { order="3 2 1"; umask 077; }
for i in $order; do echo $i >res/deep/$i; echo $i >$i.dat; done; echo no >other.txt
[ ! -e "$1" ] || touch -d 2001-01-01 res res/deep/* ./*.dat
touch "$1")sh");
  handle_by(
      {.checker = script("check", R"sh([ "$(cat "$1/deep/2" "$2/3.dat" | tr -d '\n')" = 23 ])sh")});
  types("submit app --batch b --output res --output '*.dat' -- " + (folder() / "has_run").string());
  run_task(false);
  run_task(false);

  CHECK(collected() == Tree{{"1.dat", "1\n"},
                            {"2.dat", "2\n"},
                            {"3.dat", "3\n"},
                            {"res", "/"},
                            {"res/deep", "/"},
                            {"res/deep/1", "1\n"},
                            {"res/deep/2", "2\n"},
                            {"res/deep/3", "3\n"},
                            {"res/empty", "/"}});
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(WrappedApp, "the job's folder holds its own files and nothing else",
                 "[wrapped_jobs]") {
  publish("ls -A");
  write_file(folder() / "in/a", "");
  types("submit app --batch b --each in");
  run_task();

  CHECK(collected() == Tree{{"stdout", "run\nstdin\n"}});
}

TEST_CASE_METHOD(WrappedApp, "a file that looks like one of our archives stays a file",
                 "[wrapped_jobs]") {
  publish("cat");
  std::string archive;
  wrapping::pack(folder(), {"run"}, [&](std::string_view bytes) { archive += bytes; });
  write_file(folder() / "in/a", archive);
  types("submit app --batch b --each in");
  run_task();

  CHECK(collected() == Tree{{"stdout", archive}});
}

TEST_CASE_METHOD(WrappedApp, "an archive that holds more than its output is invalid",
                 "[wrapped_jobs]") {
  const auto [making, valid] = GENERATE(table<std::string, bool>({
      {"tar cf t .allot-archive res", true},
      {"tar cPf t .allot-archive res --transform 's,res/a,res/../../../../escaped,'", false},
      {"tar cPf t .allot-archive res --transform \"s,res/a,$PWD/escaped,\"", false},
      {"ln -s .. res/up; tar cf t .allot-archive res", false},
      {"ln res/a res/b; tar cf t .allot-archive res", false},
      {"mkfifo res/pipe; tar cf t .allot-archive res", false},
      {"truncate -s 1G res/bomb; tar cSf t .allot-archive res", false},
      {"touch stdout; tar cf t .allot-archive res stdout", false},
      {"tar cf t --hard-dereference .allot-archive res res/a", false},
      {"tar cf t .allot-archive", false},
      {"seq 999 >res/a; tar cf - .allot-archive res | head -c 2000 >t", false},
  }));
  publish("true");
  types("submit app --batch b --quorum 1 --output res --output-limit 1e5");
  write_file(folder() / "made/res/a", "text");
  write_file(folder() / "made/.allot-archive", "");
  REQUIRE(run({{"sh", "-c", making}, folder() / "made"}).status == 0);
  run_jobs(read_file(folder() / "made/t"));
  settle();

  INFO(making);
  CHECK(fates() == (valid ? "11" : "62 00"));
  CHECK(fs::exists(folder() / "results") == valid);
}

TEST_CASE_METHOD(WrappedApp, "a job gets its files at any depth, and a mix is refused",
                 "[wrapped_jobs]") {
  publish(R"(./tools/show "$@" .hidden)");
  write_file(folder() / "in/job/stdout", "1");
  write_file(folder() / "in/job/a/b/-c", "2");
  write_file(folder() / "in/job/-n", "3");
  write_file(folder() / "in/job/.hidden", "4");
  write_file(folder() / "tools/show", "#!/bin/sh\ncat \"$@\"\n", fs::perms::owner_all);
  types("submit app --batch b --each in --input tools/ --command-line {input}");
  run_task();
  CHECK(collected() == Tree{{"stdout", "3214"}});

  types("submit app --batch braces -- {{n}}={n} {{input}}");
  CHECK_THAT(query<std::string>("SELECT xml_doc FROM workunit WHERE name = 'braces'"),
             Has(wrapping::percent_encoded("{n}=1")) && Has(wrapping::percent_encoded("{input}")));
  CHECK_THAT(allot("submit app --each in --command-line --in={input}").output,
             Has("an argument of its own"));
  CHECK_THAT(allot("submit app --each in --input-name x").output, Has("--input-name cannot apply"));
  write_file(folder() / "in/job/run", "");
  CHECK_THAT(allot("submit app --each in").output,
             Has("has the name of one of the app's own files"));
  write_file(folder() / "in/loose", "");
  CHECK_THAT(allot("submit app --each in").output,
             Has("holds both files and folders, such as job and loose"));
}

TEST_CASE_METHOD(WrappedApp, "what a version cannot do is refused by name", "[wrapped_jobs]") {
  const bool wrapped = GENERATE(false, true);
  if (wrapped) publish_with_earlier_wrapper();
  write_file(folder() / "a<b", "");
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--command-line '200 x<y'", "the argument 'x<y' holds a '<'"},
           {"-- ''", "the argument '' is empty"},
           {"-- $(seq 200)", "200 arguments"},
           {"--resumable", "--resumable needs the wrapper"},
           {"--output res/", "the output \"res/\" is no plain file"},
           {"--output '*.dat'", "the output \"*.dat\" is no plain file"},
           {"--input 'a<b'", "cannot give a file the name \"a<b\""}}) {
    CHECK_THAT(
        allot("submit app " + options).output,
        Has(message) &&
            Has(wrapped ? "app 2.00 for x86_64-pc-linux-gnu has the wrapper of an earlier release"
                        : "does not run under the wrapper"));
  }
  CHECK(query("SELECT COUNT(*) FROM workunit") == 0);

  types(R"(submit app --command-line "--name='a b' c")");
  CHECK_THAT(query<std::string>("SELECT xml_doc FROM workunit"), Has("\n\"--name=a b\" c\n"));
}

TEST_CASE_METHOD(WrappedApp, "jobs and wrappers of different releases find each other",
                 "[wrapped_jobs]") {
  write_file(folder() / "in/a", "input");
  const std::string earlier =
      "submit app --batch b --each in --output out --command-line \"'a b' c\"";
  publish_with_earlier_wrapper();
  types(earlier);
  publish(R"((cat; echo "|$1|$2") >out)");
  CHECK_THAT(types(earlier), Has("The batch had 1 job already"));
  run_task();
  CHECK(collected() == Tree{{"out", "input|a b|c\n"}});

  types("submit app --batch later");
  types("version deprecate app 3");
  Volunteer host = new_volunteer();
  CHECK(fetch(host) == 0);
  CHECK_THAT(host.reply.messages(), Has("need a version with a newer wrapper"));
}

TEST_CASE_METHOD(WrappedApp, "standard output comes back beside the outputs, and is not compared",
                 "[wrapped_jobs]") {
  publish("echo same >out; echo $$");
  handle_by({.checker = script("check", "[ $# = 1 ]")});
  types("submit app --batch b --output out --quorum 2");
  run_task();
  run_task();

  const Tree tree = collected();
  CHECK(tree.at("out") == "same\n");
  CHECK(to_number(trim(tree.at("stdout"))));
}

TEST_CASE_METHOD(WrappedApp, "a version brings its folders and libraries", "[wrapped_jobs]") {
  write_file(folder() / "my pkg/sub/é.txt", "deep\n");
  write_file(folder() / "my pkg/.git/config", "private");
  write_file(
      folder() / "run",
      "#!/bin/sh\nfind 'my pkg' -type f; ./factor 6; ldd ./factor | grep -c allot_lib/libgmp\n");
  CHECK_THAT(types("version add app 2 run 'my pkg/' /usr/bin/factor"),
             Has("brings libgmp.so.10 along"));
  CHECK_THAT(allot("submit app --input 'my pkg'").output, Has("one of the app's own files"));
  types("submit app --batch b");
  run_task();

  CHECK(collected().at("stdout") == "my pkg/sub/é.txt\n6: 2 3\n1\n");
}

}  // namespace
}  // namespace allot::test
