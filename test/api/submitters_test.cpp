// What a submitter gets: names, files and a quota of their own.
#include <random>

#include "base/clock.h"
#include "office.h"
#include "project/submitters/file_store.h"
#include "project/submitters/quota.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Office, "two submitters and the admin can have one batch name and one file",
                 "[submitters]") {
  write_file(folder() / "data", "the same");
  types("submit app --batch b --count 2 --input data");
  const std::string download = md5_hex("the same") + "_data";
  for (const Person* person : {&ann, &bob}) {
    CHECK(person->lacks("the same"));
    const Json body{{"app", "app"},
                    {"batch", "b"},
                    {"count", 2},
                    {"inputs", {person->input("data", "the same")}}};
    CHECK(person->post("batches", body)["jobs"] == 2);
    CHECK(person->post("batches", body)["already_present"] == 2);
  }
  // Nobody can ask the web server whether a submitter has some content.
  CHECK(query("SELECT COUNT(*) FROM workunit WHERE xml_doc LIKE '%" + download + "%'") == 2);
  CHECK(query("SELECT COUNT(DISTINCT xml_doc) FROM workunit") == 3);

  CHECK(bob.post("cancel", {{"names", {"b_2"}}})["cancelled"] == 1);
  Volunteer host = new_volunteer(true);
  CHECK(work(host) == 5);
  CHECK(ann.get("batches/b")["done"] == 2);
  CHECK(bob.get("batches/b")["done"] == 1);
  const auto downloads = files_in("download");
  CHECK(bob.send("DELETE", "batches/b").json()["jobs"] == 2);
  CHECK(files_in("download") == downloads - 1);
  CHECK(bob.get("account")["disk_used"] == 0);
  CHECK(ann.send("GET", "batches/b/outputs/b_2/stdout").text == "right");
  CHECK(ann.send("GET", "batches/b/outputs/b_2/stdout", "", "bytes=2-").text == "ght");
  CHECK(ann.send("GET", "batches/b/outputs/b_2/stdout", "", "bytes=5-").status == 416);
  CHECK_THAT(ann.get("jobs/b_1").dump() + ann.get("batches").dump(), Has("b_1_0") && !Has("u1."));
  CHECK(json("status b")["done"] == 2);
}

TEST_CASE_METHOD(Office, "a submitter has only the apps that the admin allows", "[submitters]") {
  types("app add second run");
  ann.post("batches", {{"app", "second"}, {"batch", "b"}});
  ann.post("cancel", {{"names", {"b"}}});
  types("user allow ann@example.org --app app");
  types("user allow ann@example.org --quota 1G");

  CHECK(ann.get("account")["apps"] == Json{"app"});
  CHECK(ann.get("account")["disk_quota"] == 1 << 30);
  CHECK_THAT(ann.submit({{"app", "second"}}).text, Has("not_found") && Has("yours are app"));
  CHECK(ann.send("POST", "retry", R"({"names": ["b"]})").error() == "forbidden");
  CHECK(ann.submit({{"app", "app"}}).status == 200);
  CHECK(query("SELECT COUNT(*) FROM user_submit_app WHERE user_id = 1") == 1);
  execute("UPDATE user_submit SET max_jobs_in_progress = 3");
  CHECK(ann.submit({{"app", "app"}, {"count", 3}}).error() == "over_quota");
  CHECK(ann.submit({{"app", "app"}, {"count", 2}}).status == 200);
  CHECK_THAT(types("user deny ann@example.org"), Has("3 jobs"));
  CHECK(json("user submitters")["submitters"].size() == 1);
}

TEST_CASE_METHOD(Office, "a repeated request doubles no batch, and jobs can be listed one by one",
                 "[submitters]") {
  Json body{
      {"app", "app"},
      {"request_id", "r1"},
      {"arguments", {"usual"}},
      {"jobs",
       {{{"label", "x"}, {"arguments", {"{n}", "a b"}}}, {{"inputs", {ann.input("in", "1")}}}}}};
  const Json first = ann.post("batches", body);
  const Json again = ann.post("batches", body);
  CHECK(again["batch"] == first["batch"]);
  CHECK(again["already_present"] == 2);
  body["jobs"][1].erase("inputs");
  CHECK(bob.post("batches", body)["jobs"] == 2);

  body["dry_run"] = true;
  const Json jobs = ann.post("batches", body)["first_jobs"];
  CHECK(jobs[0]["arguments"] == Json::array({"{n}", "a b"}));
  CHECK(jobs[1]["arguments"] == Json{"usual"});
  CHECK(jobs[1]["name"] == "app_batchN_2");
  CHECK(query("SELECT COUNT(*) FROM workunit") == 4);
}

TEST_CASE_METHOD(Office,
                 "a file arrives whole in whatever pieces it is sent, and never a wrong one",
                 "[submitters]") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::string content(300'000 + (random() % 1000), '\0');
  std::ranges::generate(content, [&] { return static_cast<char>(random()); });
  const auto put = [&](std::size_t offset, const std::string& bytes) {
    return ann.send(
        "PUT",
        fmt::format("files/{}?size={}&offset={}", sha256_hex(content), content.size(), offset),
        bytes);
  };
  CHECK(put(0, std::string(content.size(), 'x')).error() == "invalid");
  CHECK(put(0, content + 'x').error() == "invalid");
  for (std::size_t received = 0; received < content.size();) {
    REQUIRE(ann.lacks(content));
    if (received > 0) CHECK(put(received + 1, "x").error() == "conflict");
    const std::size_t offset = received - std::min<std::size_t>(received, random() % 10'000);
    const std::string piece = content.substr(offset, random() % 80'000);
    received = put(offset, piece).json()["received"];
    CHECK(received == offset + piece.size());
  }
  CHECK(read_file(project::FileStore(files(), UserId{1}).path_of(sha256_hex(content))) == content);
  CHECK(bob.lacks(content));
}

TEST_CASE_METHOD(Office, "files, jobs and answers all count against the quota", "[submitters]") {
  types("user allow ann@example.org --quota 1000000");
  const std::string old(400'000, 'a');
  const std::string kept(400'000, 'b');
  const auto with = [](const Json& input, const char* batch) {
    return Json{{"app", "app"}, {"batch", batch}, {"inputs", {input}}};
  };
  CHECK(ann.send("PUT", fmt::format("files/{}?size=1000001", sha256_hex("?")), "x").error() ==
        "over_quota");
  std::ignore = ann.input("old", old);
  fs::last_write_time(project::FileStore(files(), UserId{1}).path_of(sha256_hex(old)),
                      fs::file_time_type::clock::now() - std::chrono::hours{1});
  const Json shared = ann.input("kept", kept);
  const Json third = ann.input("third", std::string(300'000, 'c'));
  CHECK(ann.lacks(old));
  CHECK(!ann.lacks(kept));

  // A shared input counts once, and a job's own for each job.
  for (const char* batch : {"one", "two", "three"}) ann.post("batches", with(shared, batch));
  const double used = ann.get("account")["disk_used"];
  CHECK((used > 400'000 && used < 420'000));
  std::ignore = ann.input("table", "x\n1\n");
  CHECK(!ann.lacks(kept));
  const Json own{{"inputs", {third}}};
  CHECK(ann.submit({{"app", "app"}, {"jobs", {own, own}}}).error() == "over_quota");
  CHECK(ann.submit({{"app", "app"}, {"count", 300}}).error() == "over_quota");
  CHECK(ann.get("account")["disk_used"] == used);
  CHECK(files_in("download/.staging") == 0);
  CHECK(bob.submit({{"app", "app"}, {"count", 300}}).status == 200);

  CHECK(project::pause_batches_past_quota(database()).empty());
  execute("UPDATE allot_job SET answer_bytes = 700000 WHERE name = 'u1.one'");
  CHECK(project::pause_batches_past_quota(database()).size() == 3);
  CHECK_THAT(ann.get("batches/two").value("pause_reason", ""), Has("quota"));
  CHECK(ann.send("POST", "retry", R"({"names": ["two"]})").error() == "over_quota");
  CHECK(ann.send("DELETE", "batches/one").status == 200);
  CHECK(ann.post("retry", {{"names", {"two"}}})["resumed"] == Json{"two"});
}

TEST_CASE_METHOD(Office, "a small request that would fill the memory is refused", "[submitters]") {
  const Json one = ann.input("one", "1");
  Json entries = Json::array();
  for (int i = 0; i < 1000; ++i)
    entries.push_back({{"path", fmt::format("job/{}", i)}, {"sha256", one["sha256"]}});
  const std::vector<Json> bodies{
      {{"count", 1'000'000}, {"arguments", {std::string(70'000, 'x')}}},
      {{"each", {{"name", "in"}, {"entries", entries}}},
       {"arguments", std::vector<std::string>(5000, "{input}")}},
      {{"table", ann.input("t", "x\n" + std::string(500'000, 'y'))},
       {"arguments", std::vector<std::string>(9000, "{x}")}},
      {{"table", ann.input("t", "x" + std::string(8'000'001, ','))}, {"arguments", {"{x}"}}}};
  for (Json body : bodies) {
    body["app"] = "app";
    CHECK(ann.submit(body).error() == "too_large");
  }
  // These take several lots, of far fewer jobs than usual.
  CHECK(ann.post("batches", {{"app", "app"},
                             {"batch", "b"},
                             {"count", 300},
                             {"arguments", {std::string(60'000, 'x')}}})["jobs"] == 300);
  CHECK(query("SELECT COUNT(DISTINCT name) FROM workunit") == 300);
}

TEST_CASE_METHOD(Office, "no spelling of an output makes a client upload its own files",
                 "[submitters]") {
  types("app add bare");
  add_version("", "bare");
  for (const char* name : {"init_data.xml", "INIT_DATA.XML", "init_data.xml.",
                           "init_data.xml::$DATA", "INIT_D~1.XML"}) {
    INFO(name);
    CHECK(ann.submit({{"app", "bare"}, {"outputs", {name}}}).error() == "unsupported");
    CHECK(ann.submit({{"app", "bare"}, {"inputs", {ann.input(name, "x")}}}).status != 200);
  }
  CHECK(ann.submit({{"app", "bare"}, {"outputs", {"my out.txt"}}}).status == 200);
}

TEST_CASE_METHOD(Office,
                 "a deletion that waits for a submission holds nothing that the submission needs",
                 "[submitters]") {
  ann.post("batches", {{"app", "app"}, {"batch", "b"}});
  Descriptor staging = project::share_folder(folder());
  const auto asked = [&] {
    return query("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'") >
           0;
  };
  std::optional<db::Lease> lease(std::in_place, database(), project::lease_of_batch("u1.b"));
  auto deletion = std::async(std::launch::async, [&] { return ann.send("DELETE", "batches/b"); });
  CHECK(eventually(asked));
  lease.reset();

  CHECK(bool(db::Lease(database(), project::lease_of_batch("u1.b"), Seconds{10})));
  CHECK(query("SELECT error_mask FROM workunit") == 0);
  staging = Descriptor();
  CHECK(deletion.get().status == 200);
}

TEST_CASE_METHOD(Office, "a file that nobody has used for a week goes", "[submitters]") {
  for (const char* content : {"used", "unused"}) {
    fs::last_write_time(
        project::FileStore(files(), UserId{1}).path_of(ann.input("x", content)["sha256"]),
        fs::file_time_type::clock::now() - std::chrono::days{8});
  }
  CHECK(!ann.lacks("used"));
  CHECK(project::sweep_file_stores(files()) == 1);
  CHECK(!ann.lacks("used"));
  CHECK(ann.lacks("unused"));
}

TEST_CASE_METHOD(Office, "pages of any size list each job and each batch once, also after a purge",
                 "[submitters]") {
  for (const int count : {9, 17}) {
    ann.post("batches", {{"app", "app"}, {"batch", "b"}, {"count", count}});
    Volunteer host = new_volunteer(true);
    if (count == 9)
      work(host, [](const std::string& task) { return contains(task, "b_4_") ? 1 : 0; });
  }
  const Json used = ann.get("account")["disk_used"];
  for (const int days : {30, 90})
    run_work(daemons::periodic_work, later(current_time(), days * one_day));
  REQUIRE(ann.get("batches/b")["purged"] == 8);
  CHECK(ann.get("account")["disk_used"] == used);
  CHECK(ann.get("jobs/b_1")["purged"] == true);
  CHECK(bob.send("GET", "jobs/b_1").error() == "not_found");
  for (const char* batch : {"c", "d"}) ann.post("batches", {{"app", "app"}, {"batch", batch}});

  const auto listed = [&](const std::string& path, const char* list) {
    std::string names;
    for (Json page{{"next", ""}}; !page["next"].is_null();) {
      page = ann.get(path + "&after=" + page["next"].get<std::string>());
      for (const Json& item : page[list]) names += item["name"].get<std::string>() + ' ';
    }
    return names;
  };
  std::string all;
  for (int i = 1; i <= 17; ++i) all += fmt::format("b_{} ", i);
  for (const int limit : {1, 2, 3, 8, 17, 100}) {
    CHECK(listed(fmt::format("batches/b/jobs?limit={}", limit), "jobs") == all);
    CHECK(listed(fmt::format("batches/b/jobs?state=done&limit={}", limit), "jobs") ==
          "b_1 b_2 b_3 b_5 b_6 b_7 b_8 b_9 ");
    CHECK(listed(fmt::format("batches?limit={}", limit), "batches") == "d c b ");
  }
  CHECK(ann.send("GET", "batches/b/jobs?limit=501").error() == "invalid");
}

TEST_CASE("any bytes survive the way through JSON", "[submitters]") {
  std::mt19937 random(7);  // NOLINT(cert-msc*)
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 9, '\0');
    std::ranges::generate(bytes, [&] {
      return random() % 2 == 0 ? static_cast<char>(random()) : "\"\\{[:,\xc3\xa9"[random() % 8];
    });
    const api::Json json{{"list", {bytes}}, {"row", {{"base64", "a cell"}}}};
    REQUIRE(api::from_wire(api::to_wire(json), api::Message::request) == json);
  }
}

}  // namespace
}  // namespace allot::test
