// Apps, versions and jobs, through the admin's commands.
#include "base/text.h"
#include "project/files/downloads.h"
#include "project/files/keys.h"
#include "support/catch.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

constexpr const char* one_input = R"(<input_template>
<file_info><number>0</number></file_info>
<workunit>
<file_ref><file_number>0</file_number><open_name>in</open_name><copy_file/></file_ref>
<min_quorum>2</min_quorum>
<delay_bound>500</delay_bound>
</workunit>
</input_template>
)";

constexpr const char* one_output = R"(<output_template>
<file_info><name><OUTFILE_0/>.gz</name><max_nbytes>5e3</max_nbytes><url><UPLOAD_URL/></url></file_info>
<result>
<file_ref><file_name><OUTFILE_0/>.gz</file_name><open_name>out</open_name></file_ref>
</result>
</output_template>
)";

class Submitter : public LiveProject {
 public:
  Submitter() {
    configure("<allot_life_cycle/>");
    put("in/a.txt", "first");
    put("in/b c.txt", std::string(5000, 'b'));
    put("in/.hidden", "");
  }

  void put(const std::string& name, const std::string& text) const {
    write_file(folder() / name, text);
  }

  [[nodiscard]] Command command(const std::string& words, const std::string& before = "") const {
    return {.arguments = {"sh", "-c", before + R"(exec "$0" )" + words, sibling_program("allot")},
            .directory = folder()};
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the check is often all that is wanted.
  std::string types(const std::string& words) const {
    const Run result = run(command(words));
    INFO(words << ": " << result.output);
    REQUIRE(result.status == 0);
    return result.output;
  }

  void is_refused(const std::string& words, const std::string& message,
                  const std::string& before = "") {
    const std::string stock =
        "SELECT CONCAT_WS(' ', (SELECT COUNT(*) FROM workunit), (SELECT COUNT(*) FROM result),"
        " (SELECT COUNT(*) FROM batch), (SELECT COUNT(*) FROM app), (SELECT COUNT(*) FROM "
        "app_version))";
    const auto rows = query<std::string>(stock);
    const auto files = published();
    const Run result = run(command(words, before));
    INFO(words);
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Has(message));
    CHECK(query<std::string>(stock) == rows);
    CHECK(published() == files);
  }

  [[nodiscard]] std::ptrdiff_t published() const {
    return std::ranges::count_if(fs::recursive_directory_iterator(folder() / "download"),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  }
};

TEST_CASE_METHOD(Submitter, "bad input is named, and leaves nothing half made", "[submit]") {
  types("submit app --name taken_a.txt");
  is_refused("submit app --each in --name taken", "taken_a.txt is taken");
  is_refused("submit app --each nowhere", "there is no folder nowhere");
  is_refused("submit app --input missing.dat", "missing.dat");
  is_refused("submit app --output ../out", "outside the task's folder");
  is_refused("submit app --each in", "File too large", "trap '' XFSZ; ulimit -f 2; ");

  put("t", replace_all(one_input, "500", "soon"));
  is_refused("submit app --each in --input-template t", "t:6: ");
  put("t", replace_all(one_input, "</workunit>", ""));
  is_refused("submit app --each in --input-template t", "t:");
  put("t", one_input);
  is_refused("submit app --input-template t", "t takes 1 input files, and a job has 0");
  put("t", replace_all(one_output, "<max_nbytes>5e3</max_nbytes>", ""));
  is_refused("submit app --output-template t", "t:2: <file_info> needs <max_nbytes>");
  fs::create_symlink("gone", folder() / "in/z");
  is_refused("submit app --each in", "in/z");

  is_refused("app add other missing.sh", "missing.sh");
  is_refused("app add other --validator in/a.txt", "must start with #!");
  is_refused("cancel taken_a.txt unknown", "no batch or job named unknown");
  is_refused("collect unknown out", "no batch named unknown");
}

TEST_CASE_METHOD(Submitter, "stock templates are read however they were saved", "[submit]") {
  const auto saved = [](const std::string& text) {
    return "\xEF\xBB\xBF<?xml version=\"1.0\"?><!-- <file_info> -->" +
           replace_all(replace_all(text, "\n", " \r\n\r\n"), "file_ref>", "File_Ref>");
  };
  put("templates/app_in", saved(one_input));
  put("templates/app_out", saved(one_output));
  types("submit app --each in --batch b --deadline 2h");

  CHECK(query<std::string>(
            "SELECT CONCAT_WS(' ', COUNT(*), MIN(min_quorum), MIN(delay_bound)) FROM workunit") ==
        "2 2 7200");
  CHECK_THAT(query<std::string>("SELECT xml_doc FROM workunit WHERE name = 'b_a.txt'"),
             Has("<md5_cksum>8b04d5e3775d298e78455efc5ca404d5</md5_cksum>") &&
                 Has("<open_name>in</open_name>\n<copy_file/>"));
  CHECK_THAT(query<std::string>("SELECT xml_doc_in FROM result WHERE name = 'b_a.txt_1'"),
             Has("<name>b_a.txt_1_r") && Has("_0.gz</name>\n<max_nbytes>5000<") &&
                 Has("/cgi-bin/file_upload_handler</url>") && Has("<xml_signature>"));
}

TEST_CASE_METHOD(Submitter, "a submission that is killed can be made again", "[submit]") {
  const std::string words = GENERATE("submit app --each in", "submit app --each in --batch b");
  for (int i = 0; i < 298; ++i) put("in/" + std::to_string(i), std::to_string(i));
  {
    // Holds the submission up when it has published inputs and inserted their jobs.
    db::Connection other(config::load_project(folder()).options.database);
    other.execute(db::Sql("LOCK TABLES result READ"));
    Process submit(command(words));
    submit.await([&] {
      return query("SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE '%lock'") >
             0;
    });
    submit.stop(SIGKILL);
  }
  CHECK(published() > 0);
  CHECK(query("SELECT COUNT(*) FROM workunit") == 0);
  CHECK_THAT(types(words), Has("Submitted 300 jobs"));

  // As if it had been killed between its commit and its answer.
  execute("UPDATE batch SET state = 0");
  CHECK_THAT(types(words), Has("Submitted 0 jobs to app. The batch had 300 jobs already."));
  CHECK(query("SELECT COUNT(*) FROM result") == 300);
  CHECK(published() == 300);
}

TEST_CASE_METHOD(Submitter, "what a killed submission has published is swept away", "[submit]") {
  {
    db::Connection other(config::load_project(folder()).options.database);
    other.execute(db::Sql("LOCK TABLES result READ"));
    Process submit(command("submit app --each in"));
    submit.await([&] { return published() == 5; });  // Two files under two names each, and a lock.
    submit.stop(SIGKILL);
  }
  fleet::Computer computer = new_computer();
  call(computer);

  CHECK(published() == 0);
}

TEST_CASE_METHOD(Submitter, "a small submission does not wait for a large one", "[submit]") {
  int small_ones = 0;
  project::submit(database(), config::load_project(folder()),
                  {.app = "app",
                   .batch = "large",
                   .jobs = project::jobs_of({.each = folder() / "in"}),
                   .shared_inputs = {{folder() / "in/a.txt", "a.txt"}}},
                  [&](auto, auto) {
                    types(fmt::format("submit app --batch small{} --input in/a.txt", ++small_ones));
                  });

  CHECK(small_ones == 3);  // Twice while it stages its files, and once inside its transaction.
  CHECK(query("SELECT COUNT(*) FROM workunit") == 5);
  CHECK(published() == 3);
}

TEST_CASE_METHOD(Submitter, "a change to jobs that exist is refused by name", "[submit]") {
  const std::string same = "submit app --each in --batch b ";
  types(same + "--output out");
  put("in/new", "");
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"--quorum 2", "was submitted without --quorum"},
           {"--copies 2", "was submitted without --copies"},
           {"--deadline 1m", "has --deadline 604800, not 60"},
           {"--memory 1e9", "has --memory 5e+08, not 1e+09"},
           {"--disk 1", "--disk"},
           {"--fpops 1e9", "--fpops"},
           {"--priority -1", "has --priority 0, not -1"},
           {"--trusted-only", "was submitted without --trusted-only"},
           {"--output-limit 5", "--output-limit"},
           {"--output more", "another --output"},
           {"-- x", "has other arguments"}}) {
    is_refused(same + "--output out " += options, message);
  }
  CHECK_THAT(types(same + "--output out --deadline 7d"),
             Has("Submitted 1 job to app. The batch had 2 jobs"));
  put("in/a.txt", "changed");
  is_refused(same + "--output out", "b_a.txt is taken by a job that has other input files");

  types("submit app --batch c --quorum 2");
  execute("UPDATE workunit SET target_nresults = 3 WHERE name = 'c'");
  types("submit app --batch c --copies 2");
  is_refused("submit app --batch c --quorum 3", "has --quorum 2, not 3");
}

TEST_CASE_METHOD(Submitter, "a template's input may stay on another server", "[submit]") {
  put("t", replace_all(one_input, "<number>0</number>",
                       "<url>http://data.example.org/videos/</url><md5_cksum>abc</"
                       "md5_cksum><nbytes>5e9</nbytes><gzip/><gzipped_nbytes>7</gzipped_nbytes>"));
  types("submit app --input-template t --input birds.mp4");

  CHECK_THAT(query<std::string>("SELECT xml_doc FROM workunit"),
             Has("<name>birds.mp4</name>\n<url>http://data.example.org/videos/birds.mp4</"
                 "url>\n<gzipped_url>http://data.example.org/videos/birds.mp4.gz<") &&
                 Has("<nbytes>5000000000</nbytes>\n<gzipped_nbytes>7<"));
  CHECK(published() == 0);
}

TEST_CASE_METHOD(Submitter, "a template's files have their stock names and compressed copies",
                 "[submit]") {
  put("t", replace_all(replace_all(one_input, "<open_name>in</open_name>", ""),
                       "<number>0</number>", "<gzip/>"));
  types("submit app --input-template t --each in --command-line {input}");
  const auto text = query<std::string>("SELECT xml_doc FROM workunit WHERE name LIKE '%b_c%'");
  const xml::Document document(text);
  const std::string packed(after(document.top()["file_info"]["gzipped_url"].text(), "/example/"));

  CHECK_THAT(text, Has("<open_name>b c.txt</open_name>") && Has("\n\"b c.txt\"\n"));
  CHECK(run({{"zcat", packed}, folder()}).output == std::string(5000, 'b'));
  CHECK(document.top()["file_info"]["gzipped_nbytes"].text() ==
        std::to_string(fs::file_size(folder() / packed)));
  put("t", replace_all(one_input, "<open_name>in</open_name><copy_file/>", ""));
  is_refused("submit app --input-template t --each in", "t:4: <file_ref> needs <open_name>");
}

TEST_CASE_METHOD(Submitter,
                 "a template's figures mean what they do to create_work, and yield to options",
                 "[submit]") {
  const auto [elements, options, columns,
              expected] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"<rsc_fpops_bound>1e13</rsc_fpops_bound>", "--fpops 1e14", "rsc_fpops_est, rsc_fpops_bound",
       "100000000000000 2.4e15"},
      {"<rsc_fpops_bound>1e9</rsc_fpops_bound>", "", "rsc_fpops_est, rsc_fpops_bound",
       "1000000000 1000000000"},
      {"<target_nresults>3</target_nresults><max_success_results>1</"
       "max_success_results><max_total_results>2</max_total_results>",
       "", "min_quorum, max_success_results, max_total_results", "1 3 3"},
      {"<min_quorum>3</min_quorum>", "--copies 2", "min_quorum, target_nresults", "2 2"},
      {"<size_class>-1</size_class><priority>-5</priority>", "", "size_class, priority", "-1 -5"},
      {"<batch>1</batch>", "", "batch", "1"},
      {"<batch>77</batch>", "", "batch", "77"},
      {"<batch>1</batch>", "--batch own", "batch", "2"},
      {R"(<command_line>a\b "c d" --e='f</command_line>)", "",
       R"(xml_doc LIKE '%a_b "c d" --e=_f%')", "1"},
  }));
  types("submit app --batch first");
  put("t", "<input_template><workunit>" + elements + "</workunit><job_params/></input_template>");
  types("submit app --name job --input-template t " + options);

  CHECK(query<std::string>("SELECT CONCAT_WS(' ', " + columns +
                           ") FROM workunit WHERE name = 'job'") == expected);
}

TEST_CASE_METHOD(Submitter, "a slip in a template or in the figures is pointed out", "[submit]") {
  put("t", "<workunit>\n<rsc_disk_boinc>2e11</rsc_disk_boinc></workunit>");
  CHECK_THAT(types("submit app --input-template t"),
             Has("t:2: <rsc_disk_boinc> has no effect here; did you mean rsc_disk_bound?"));
  is_refused("submit app --fpops 1e14 --fpops-bound 1e13", "is below the estimate");
  is_refused("submit app --command-line a -- b", "not both");
}

TEST_CASE_METHOD(Submitter, "waiting ends with the batch, and says what failed", "[submit]") {
  types("submit app --batch b --count 3");
  is_refused("wait b --timeout 0", "0 failed, 0 cancelled, 3 unfinished");
  execute("UPDATE workunit SET error_mask = 2 WHERE name = 'b_1'");
  execute(
      "UPDATE result SET server_state = 5, outcome = 3, exit_status = 7, hostid = 1,"
      " stderr_out = '<stderr_txt>\nstarting\nno \033such file\n</stderr_txt>' WHERE name = "
      "'b_1_0'");
  CHECK(types("cancel b_2") == "Cancelled 1 job.\n");
  CHECK(types("cancel b") == "Cancelled 1 job.\n");

  is_refused("wait b", "b_1: the program exited with status 7: no ?such file");
}

TEST_CASE_METHOD(Submitter, "versions are taken from the stock folder layout, and signed",
                 "[submit]") {
  const std::string home = "apps/app/1.05/windows_x86_64__mt/";
  put(home + "main.exe", "API_VERSION_7.17.0");
  put(home + "table_1", "data");
  is_refused("version add", "needs exactly one main program");
  put(home + "version.xml",
      "<version>\r\n<file><physical_name>main.exe</physical_name><main_program/></file>\r\n"
      "<file><physical_name>table_1</physical_name><logical_name>table</logical_name></file></"
      "version>");

  CHECK(types("version add") == "Added app 1.05 for windows_x86_64, mt as AV#1.\n");
  CHECK_THAT(types("version add app"), Has("no new version"));
  const auto text = query<std::string>("SELECT xml_doc FROM app_version WHERE version_num = 105");
  CHECK_THAT(text, Has("<api_version>7.17.0<") && Has("<open_name>table<"));
  CHECK(project::is_signed("API_VERSION_7.17.0",
                           xml::Document(text).top()["file_info"]["file_signature"].text(),
                           read_file(folder() / "keys/code_sign_public")));
}

TEST_CASE_METHOD(Submitter, "a program's URL cannot be guessed, and its name keeps its content",
                 "[submit]") {
  const config::Project files = config::load_project(folder());
  const auto publish = [&](const std::string& name, const std::string& content) {
    return project::publish_program(files, name, content, project::ProgramUrl::secret);
  };
  write_file(folder() / "download/old", "as an earlier release published it");

  const std::string url = publish("a", "one");

  CHECK(Pattern("/download/programs/[0-9a-f]{32}/a$").found_in(url));
  CHECK(fs::path(publish("b", "one")).parent_path() != fs::path(url).parent_path());
  CHECK(publish("a", "one") == url);
  CHECK_FALSE(fs::exists(folder() / "download/a"));
  for (const char* name : {"a", "old"})
    CHECK_THROWS_WITH(publish(name, "two"), Has("already published with other content"));
  CHECK(read_file(folder() / "download/old") == "as an earlier release published it");
}

TEST_CASE_METHOD(Submitter, "only a program that knows nothing of BOINC is wrapped", "[submit]") {
  put("plain", "\xEF\xBB\xBF#!/bin/sh\r\necho\r\n");
  put("aware", "#!/bin/sh\necho 0 >boinc_finish_called\n");

  CHECK_THAT(types("version add app 1 plain --platform p"), Has("Warning") && !Has("runs under"));
  const auto text = query<std::string>("SELECT xml_doc FROM app_version ORDER BY id DESC LIMIT 1");
  const std::string url = xml::Document(text).top()["file_info"]["url"].text();
  CHECK(read_file(folder() / after(url, "/example/")) == "#!/bin/sh\necho\n");
  CHECK_THAT(types("version add app 2 plain"), Has("runs under the wrapper"));
  CHECK_THAT(types("version add app 3 aware"), !Has("wrapper"));
  CHECK_THAT(types("version add app 4 plain --no-wrapper"), !Has("wrapper"));
}

}  // namespace
}  // namespace allot::test
