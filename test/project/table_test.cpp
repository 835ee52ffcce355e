// Tables as people save them, and the arguments that are made from their rows.
#include "project/sweeps/table.h"

#include <random>

#include <fmt/ranges.h>

#include "base/subprocess.h"
#include "base/text.h"
#include "project/jobs/submit_error.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {
namespace {

using Rows = std::vector<project::Arguments>;

struct TableFile {
  // Sets `warnings` too.
  Rows jobs(const std::string& text, const project::Arguments& arguments,
            bool decimal_comma = false) {
    write_file(scratch.path() / "t.csv", text);
    const project::JobList list = project::jobs_of({.arguments = arguments,
                                                    .table = scratch.path() / "t.csv",
                                                    .decimal_comma = decimal_comma});
    warnings = fmt::to_string(fmt::join(list.warnings, "\n"));
    Rows rows;
    for (std::size_t i = 0; i < list.size; ++i) rows.push_back(list.at(i).arguments);
    return rows;
  }

  ScratchFolder scratch;
  std::string warnings;
};

TEST_CASE_METHOD(TableFile, "a table gives the same jobs however it was saved", "[tables]") {
  const std::string text = GENERATE(
      "rate,long name\n0.5,a b\n-1,é\n", "rate,long name\r\n0.5,a b\r\n-1,é",
      "rate,long name\r0.5,a b\r-1,é\r",
      "\xEF\xBB\xBF\"rate\";\"long name\"\n\"0.5\";\"a b\"\n-1;é\n",
      "sep=;\nrate;long name\n0.5;a b\n-1;é\n", "rate\tlong name\n0.5\ta b\n-1\té\n",
      " Rate , LONG NAME\n0.5, a b \n -1,é\n",
      "Rates, May\n\nrate;long name\n\n0.5;a b\n;\n-1;é\n;\n",
      "rate,,\n,,\n,rate,long name,\n,0.5,a b,\n,-1,é,\n",
      "rate,long name\n0.5,a b\nrate,long name\n-1,é\n", ",rate,long name\n0,0.5,a b\n1,-1,é\n",
      "| rate | long name |\n|---|:--:|\n| 0.5 | a b |\n| -1 | é |\n");
  INFO(text);
  CHECK(jobs(text, {"-r={rate}", "{long name}"}) == Rows{{"-r=0.5", "a b"}, {"-r=-1", "é"}});
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(TableFile, "any cell arrives as one argument, unchanged", "[tables]") {
  const std::vector<std::string> pieces{",",   ";",   "\t", "|", "\"", "\n", " ",
                                        "{b}", "{n}", "}",  "'", "é",  "x"};
  std::mt19937_64 rng(7);
  for (int round = 0; round < 300; ++round) {
    const char separator = std::string_view(",;\t").at(rng() % 3);
    std::string text = fmt::format("a{}b\n", separator);
    Rows rows(1 + (rng() % 4), project::Arguments(2));
    for (project::Arguments& row : rows) {
      for (std::string& cell : row) {
        for (auto count = rng() % 4; count > 0; --count) cell += pieces[rng() % pieces.size()];
      }
      row[0] += 'x';
      text += fmt::format("\"{}\"{}\"{}\"\n", replace_all(row[0], "\"", "\"\""), separator,
                          replace_all(row[1], "\"", "\"\""));
    }
    INFO(text);
    REQUIRE(jobs(text, {"{a}", "{b}"}) == rows);
  }
}

TEST_CASE_METHOD(TableFile, "braces that name no column can be written", "[tables]") {
  const auto [pattern, argument] = GENERATE(table<std::string, std::string>({
      {"{print $1 + {x}}", "{print $1 + 7}"},
      {R"({"a":{"b":{x}}})", R"({"a":{"b":7}})"},
      {"{{x}} {{print}} {x}", "{x} {print} 7"},
      {"${HOME}/{x} a{3} {} }{", "${HOME}/7 a{3} {} }{"},
      {"{n}{T}{t}", "1hot0"},
      {"{json}", R"({"k": 1})"},
  }));
  CHECK(jobs("x\tT\tt\tjson\n7\thot\t0\t{\"k\": 1}\n", {pattern}) == Rows{{argument}});
}

TEST_CASE_METHOD(TableFile, "what is unclear in a table is named, with its line", "[tables]") {
  const auto [text, line, message] = GENERATE(table<std::string, std::string, std::string>({
      {"rate,start\n1,2\n", "{strat}",
       "t.csv:1: there is no column strat; did you mean start? The columns are: rate, start"},
      {"Title\n\nrate;start\n1;2\n", "{x}",
       "t.csv:3: there is no column x. The columns are: rate, start"},
      {"a,b\n1,2\n\n1,2,3\n", "{a}", "t.csv:4: this row has 3 cell(s)"},
      {"a,b\r\n1,2\r\nSource: here\r\n", "{a}", "t.csv:3: this row has 1 cell(s)"},
      {"a,b\n1,2\n\"3,4\n5,6\n", "{a}", "t.csv:3: a cell starts with a quote"},
      {"a,b\n\"1\"x,2\n\"3\",4\n", "{a}", "t.csv:2: a cell starts with a quote"},
      {"a,a\n1,2\n", "{a}", "several columns are called a"},
      {"a b,c\n1,2\n", "{a b} {c}", "{a b} holds a blank"},
      {"a,b\n1,2\n", "a b", "the arguments use no column"},
      {"a,b\n1,2\n3,4,5\n6,7,8\n", "{n}", "the arguments use no column"},
      {"a,b\n1,2\n", "{a:.2f}", "there is no column a:.2f"},
      {"a,b\nx,1\ny,2\nTotal,3\n", "{b}", "t.csv:4: this looks like a row of totals"},
      {"a,b\n,(kg)\nx,1\ny,2\n", "{b}", "t.csv:2: this looks like a row of units"},
      {"a,b\n1,#DIV/0!\n", "{b}", "t.csv:2: {b} is #DIV/0!"},
      {"a,b\n", "{a}", "no rows below the header"},
      {"\n", "{a}", "the table is empty"},
      {"a,b\n1,2\n3,caf\xE9\n", "{a}", "t.csv:3: this is not text in UTF-8"},
  }));
  CHECK_THROWS_WITH(jobs(text, project::shell_words(line)), Has(message));
}

TEST_CASE_METHOD(TableFile, "a decimal comma is changed only when that is asked for", "[tables]") {
  const std::string text = "x;y\n0,5;1,2,3\n1;\n";
  CHECK(jobs(text, {"{x}", "{y}"}) == Rows{{"0,5", "1,2,3"}, {"1", ""}});
  CHECK_THAT(warnings, Has("t.csv:2: the program gets 0,5") && Has("t.csv:3: {y} is empty"));
  CHECK(jobs(text, {"{x}", "{y}"}, true).front() == project::Arguments{"0.5", "1,2,3"});
}

TEST_CASE_METHOD(Researcher, "a dry run shows the first jobs, and adds nothing", "[tables]") {
  write_file(folder() / "t.csv", "word\nit's\ntwo words\n");
  const auto files_before = files_in(".");

  CHECK_THAT(
      types("submit app --batch b --table t.csv --input t.csv --runtime 1m --dry-run -- {word}"),
      Has(R"(b_1: app 'it'\''s'  # with t.csv)") && Has("b_2: app 'two words'") &&
          Has("would submit 2 jobs"));
  CHECK(query("SELECT COUNT(*) FROM batch") + query("SELECT COUNT(*) FROM workunit") == 0);
  CHECK(files_in(".") == files_before);

  fs::resize_file(folder() / "t.csv", project::largest_table + 1);
  CHECK_THAT(allot("submit app --table t.csv -- {word}").output, Has("the limit is 64000000"));
}

}  // namespace
}  // namespace allot::test
