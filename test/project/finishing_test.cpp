// `retry`, what `collect` writes, and `delete`.
#include "base/text.h"
#include "project/files/storage.h"
#include "support/catch.h"
#include "support/researcher.h"
#include "wrapping/instructions.h"

namespace allot::test {
namespace {

struct HalfFailedBatch : Researcher {
  HalfFailedBatch() {
    for (const char* name : {"=bad()", "café é.txt", "manifest.csv"})
      write_file(folder() / "in" / name, name);
    write_file(folder() / "common", "for all");
    types("submit app --batch b --each in --input common --output out");
    const auto status_of = [](const std::string& task) { return contains(task, "bad") ? 1 : 0; };
    work(host, status_of);
    work(host, status_of);
  }

  Volunteer host = new_volunteer(true);
  std::ptrdiff_t published = files_in("download");
  std::ptrdiff_t templates = files_in("templates");
};

TEST_CASE_METHOD(HalfFailedBatch, "a retry has the job's inputs, the newest version and new limits",
                 "[finishing]") {
  settle(30 * one_day);
  CHECK_THAT(types("submit app --batch b --each in --input common --output out"),
             Has("allot retry b"));
  types("version add app 3 run");
  CHECK(types("retry b --memory 4G --disk 500M --output-limit 1K --cpus 2") == "Retrying 1 job.\n");
  CHECK(types("retry b") == "No job has failed or was cancelled.\n");
  CHECK(query("SELECT state FROM batch") == 1);

  REQUIRE(work(host) == 1);
  const xml::Element job = host.reply["workunit"];
  CHECK(job["rsc_memory_bound"].number() == 4.0 * 1024 * 1024 * 1024);
  CHECK(job["rsc_disk_bound"].number() == 500.0 * 1024 * 1024);
  const auto told = wrapping::decode(job["command_line"].text()).value_or(wrapping::Instructions{});
  CHECK(told.limits == std::vector<std::uintmax_t>{1024});
  CHECK(told.cpus == 2);
  CHECK(host.reply["result"]["version_num"].number() == 300);
  CHECK(host.reply.tasks().at(0).ends_with("_2"));

  const Json first = json("jobs b")["jobs"][0];
  CHECK(first["state"] == "done");
  CHECK(first["attempts"].size() == 3);
  CHECK_THAT(types("logs " + first.value("name", "")), Has("Traceback") && Has("before a retry"));
  CHECK(query("SELECT MIN(max_jobs_per_day) FROM host_app_version") >= 500);
  CHECK(query("SELECT state FROM batch") == 2);
}

TEST_CASE_METHOD(HalfFailedBatch, "a job whose input is gone is not retried", "[finishing]") {
  const auto text = query<std::string>("SELECT xml_doc FROM workunit WHERE error_mask > 0");
  REQUIRE(fs::remove(project::input_path(
      files(), xml::Document(text).top().children("file_info").at(1)["name"].text())));

  const Run retried = allot("retry b");
  CHECK(retried.status != 0);
  CHECK_THAT(retried.output, Has("has been deleted"));
  CHECK(json("status b")["failed"] == 1);
}

TEST_CASE_METHOD(Researcher, "a task from before a retry is withdrawn, and gives no answer",
                 "[finishing]") {
  types("submit app --batch b");
  Volunteer away = new_volunteer(true);
  REQUIRE(fetch(away) == 1);
  types("cancel b");
  types("retry b");

  Volunteer asking = away;
  CHECK(fetch(asking) == 0);
  CHECK(asking.reply.each("result_abort", "name") == std::vector<std::string>{"b_0"});
  away.computer = asking.computer;
  report(away, "stale");
  Volunteer host = new_volunteer(true);
  REQUIRE(work(host) == 1);
  CHECK(read_file(folder() / "results/b/b/stdout") == "right");
}

TEST_CASE_METHOD(Researcher, "a host gets no new job under the name of a deleted one that it has",
                 "[finishing]") {
  types("submit app --batch b -- old");
  Volunteer host = new_volunteer(true);
  REQUIRE(fetch(host) == 1);
  types("delete b --yes");
  types("submit app --batch b -- new");

  CHECK(fetch(host) == 0);
  host.computer.finish_all(202);
  CHECK(fetch(host) == 0);
  CHECK(fetch(host) == 1);
}

TEST_CASE_METHOD(Researcher, "collect does not mix two batches in one folder", "[finishing]") {
  Volunteer host = new_volunteer(true);
  types("submit app --batch a --count 2");
  work(host);
  types("collect a out");
  types("delete a --yes");
  const std::string name = GENERATE("a", "b");
  types("submit app --count 2 --batch " + name);

  CHECK_THAT(allot("collect " + name + " out --timeout 0").output,
             Has("collect into another folder"));
  CHECK_THAT(read_file(folder() / "out/manifest.csv"), Has("a_2,,2,done"));
}

TEST_CASE_METHOD(Researcher, "new limits reach the jobs that still wait", "[finishing]") {
  types("submit app --batch b --name out");
  Volunteer host = new_volunteer(true);
  fetch(host);
  types("submit app --batch b --name large --count 2 --memory 1T");

  const Json retried = json("retry b --memory 1G");
  CHECK(retried["changed"] == 2);
  CHECK(retried["under_way"] == 1);
  CHECK(fetch(host) == 2);
}

TEST_CASE_METHOD(HalfFailedBatch, "collect keeps the inputs' names, and lists every job",
                 "[finishing]") {
  if (GENERATE(false, true)) {
    execute(
        "DELETE r, w FROM workunit w JOIN result r ON r.workunitid = w.id WHERE error_mask = 0");
  }
  CHECK(allot("collect b out").status != 0);

  CHECK(read_file(folder() / "out/café é.txt/out") == "right");
  CHECK(read_file(folder() / "out/b_manifest.csv/out") == "right");
  const std::string manifest = read_file(folder() / "out/manifest.csv");
  const auto lines = split(manifest, "\n");
  REQUIRE(lines.size() == 4);
  CHECK(lines[0] == "job,input,folder,state,host,version,run_seconds,reason");
  CHECK_THAT(std::string(lines[1]), Has(",'=bad(),,failed,1,2.00,") && Has("ValueError"));
  CHECK_THAT(std::string(lines[2]), Has(",café é.txt,café é.txt,done,1,2.00,"));
}

TEST_CASE_METHOD(Researcher, "the manifest has the table's columns, and replaces no other file",
                 "[finishing]") {
  write_file(folder() / "manifest.csv", "x;state\n-1.5;\"@a, \"\"b\"\"\"\n");
  types("submit app --batch b --table manifest.csv -- {x}");
  Volunteer host = new_volunteer(true);
  work(host);

  CHECK_THAT(allot("collect b .").output, Has("was not written by Allot"));
  types("collect b out");
  CHECK_THAT(read_file(folder() / "out/manifest.csv"),
             Has("folder,x,table_state,state,") && Has(R"(b_1,,1,-1.5,"'@a, ""b""",done,)"));
}

TEST_CASE_METHOD(HalfFailedBatch, "delete asks, and then leaves only what other batches use",
                 "[finishing]") {
  types("submit app --batch other --input common");
  CHECK(fetch(host) == 1);
  CHECK(allot("delete b </dev/null").status != 0);
  CHECK_THAT(allot("delete 1 --yes").output, Has("is called b"));
  CHECK(files_in("results") == 2);

  write_file(folder() / "consent", "Y\n");
  CHECK_THAT(types("delete b <consent"), Has("Deleted b, with 3 jobs") && Has("That freed"));
  CHECK(files_in("results") == 0);
  CHECK(files_in("download") == published + 1);

  const Json gone = json("delete other --yes");
  CHECK(gone["files"] == 2);
  CHECK(gone["freed_bytes"] > 7);
  CHECK(files_in("download") == published);
  CHECK(files_in("templates") == templates);
  CHECK(files_in("upload") == 0);
  for (const std::string table : {"workunit", "result", "batch", "allot_job", "allot_job_source",
                                  "allot_attempt", "allot_queue", "allot_failed_upload"})
    CHECK(query("SELECT COUNT(*) FROM " + table) == 0);
  CHECK(call(host.computer).all("result_abort").size() == 1);
}

TEST_CASE_METHOD(Researcher, "jobs with different CPUs get different classes, and no argument",
                 "[finishing]") {
  types("submit app --batch two --cpus 2");
  types("submit app --batch three --cpus 3");
  types("submit app --batch plain");
  types("submit app --batch many --cpus 65");
  Volunteer host = new_volunteer(true);
  REQUIRE(fetch(host) == 3);

  std::map<std::string, double> cpus;
  for (const xml::Element& version : host.reply.all("app_version")) {
    cpus[version["plan_class"].text()] = version["avg_ncpus"].number().value_or(0);
    CHECK_FALSE(version["cmdline"]);
  }
  std::map<std::string, double> by_job;
  for (const xml::Element& task : host.reply.all("result"))
    by_job[task["wu_name"].text()] = cpus.at(task["plan_class"].text());
  CHECK(by_job == std::map<std::string, double>{{"two", 2}, {"three", 3}, {"plain", 1}});
  CHECK(fetch(host) == 0);
  CHECK_THAT(host.reply.messages(), Has("need 65 CPUs"));
  CHECK_THAT(allot("submit app --batch two --cpus 4").output, Has("another --cpus"));
}

TEST_CASE_METHOD(Researcher,
                 "a run time is what the client expects, and a short deadline needs none",
                 "[finishing]") {
  Volunteer host = new_volunteer(true);
  host.computer.speed = 4e9;
  fetch(host);
  types("submit app --batch timed --runtime 10m");
  REQUIRE(fetch(host) == 1);
  CHECK(host.reply["workunit"]["rsc_fpops_est"].number().value_or(0) /
            host.reply["app_version"]["flops"].number().value_or(1) ==
        Approx(600));

  execute("UPDATE host SET p_fpops = 9e9");
  CHECK_THAT(types("submit app --batch timed --runtime 600"), Has("had 1 job already"));
  types("submit app --batch soon --deadline 1m");
  Volunteer slow = new_volunteer(true);
  CHECK(fetch(slow) == 1);
}

}  // namespace
}  // namespace allot::test
