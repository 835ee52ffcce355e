// What the options for files, accounts and the life cycle do once they stand in config.xml.
#include "base/clock.h"
#include "base/text.h"
#include "daemons/life_cycle.h"
#include "project/files/storage.h"
#include "project/init.h"
#include "project/results/templates.h"
#include "stack/services.h"
#include "support/catch.h"
#include "support/live_project.h"
#include "support/uploading.h"
#include "web/site.h"

namespace allot::test {
namespace {

// A folder without a database, and leave to upload one file.
struct OptionFolder {
  explicit OptionFolder(const std::string& elements) {
    const fs::path path = scratch.path() / "config.xml";
    project::create_folder(scratch.path(), project::MasterUrl("http://127.0.0.1/"), "Test", 1);
    write_file(path, replace_all(read_file(path), "</config>", elements + "</config>"));
    home = config::load_project(scratch.path());
    certificate = project::ResultWriter(home).write({{"out"}, Bytes{100}}, "job_0");
  }

  // Leaves out the last `missing` bytes. Returns where the file should be.
  [[nodiscard]] fs::path upload(std::size_t missing = 0) const {
    const xml::Document document(certificate);
    const xml::Element info = document.top()["file_info"];
    const std::string request = upload_request(info, "content");
    post_upload(home, request.substr(0, request.size() - missing));
    return project::upload_path(home, info["name"].text());
  }

  ScratchFolder scratch;
  config::Project home;
  std::string certificate;
};

TEST_CASE("uploads go to the address and the folder that are set", "[options]") {
  const OptionFolder site(
      "<upload_url>http://up.example.org/in</upload_url><upload_dir>incoming</upload_dir>"
      "<uldl_dir_fanout>16</uldl_dir_fanout>");

  CHECK_THAT(site.certificate, Has(">http://up.example.org/in<"));
  CHECK(read_file(site.upload()) == "content");
  CHECK(project::upload_path(site.home, "abc") == site.scratch.path() / "incoming/8/abc");
}

TEST_CASE("an upload has one mode while it arrives and another when it is whole", "[options]") {
  const OptionFolder site(
      "<fuh_set_initial_permission>0700</fuh_set_initial_permission>"
      "<fuh_set_completed_permission>0440</fuh_set_completed_permission>");

  CHECK(fs::status(project::partial_path(site.home, site.upload(1).filename())).permissions() ==
        fs::perms{0700});
  CHECK(fs::status(site.upload()).permissions() == fs::perms{0440});
}

TEST_CASE("an unsigned output is taken only if certificates are ignored", "[options]") {
  const bool ignored = GENERATE(false, true);
  const OptionFolder site(
      fmt::format("<dont_generate_upload_certificates/>"
                  "<ignore_upload_certificates>{}</ignore_upload_certificates>",
                  ignored));

  CHECK_THAT(site.certificate, !Has("xml_signature"));
  CHECK(fs::exists(site.upload()) == ignored);
}

TEST_CASE("the database is the one that is named", "[options]") {
  const OptionFolder site("<db_host>db.example.org:3307</db_host><db_user>ann</db_user>");

  CHECK(site.home.options.database.host == "db.example.org:3307");
  CHECK(site.home.options.database.user == "ann");
}

TEST_CASE("the admin's own web server is pointed at the scheduler", "[options]") {
  const OptionFolder site(
      "<allot_web_server>nginx</allot_web_server><allot_listen>:9123</allot_listen>");

  CHECK(std::ranges::count(stack::servers_of(site.home), "nginx") == 0);
  CHECK_THAT(web::own_site(site.home), Has("fastcgi_pass \"127.0.0.1:9123\""));
}

TEST_CASE_METHOD(LiveProject, "keys and programs are where the options say", "[options]") {
  fs::rename(folder() / "keys", folder() / "vault");
  configure(
      "<key_dir>vault</key_dir><download_dir>public</download_dir>"
      "<download_url>http://files.example.org/d</download_url>");
  add_version();
  submit(1);
  fleet::Computer computer = new_computer();

  const fleet::Reply reply = call(computer);

  CHECK(reply["code_sign_key"].text() == trim(read_file(folder() / "vault/code_sign_public")));
  const std::string url = reply["file_info"]["url"].text();
  REQUIRE(url.starts_with("http://files.example.org/d/"));
  CHECK(read_file(folder() / "public" / after(url, "/d/")) == "#!/bin/sh\n");
}

TEST_CASE_METHOD(LiveProject, "each option that closes accounts turns a client away", "[options]") {
  const std::string open = read_file(folder() / "config.xml");
  const auto page = [&](const char* name) {
    server::Instance server(folder(), rpc::Lifetime::one_request);
    return respond(server,
                   {{"REQUEST_METHOD", "POST"}, {"REQUEST_URI", fmt::format("/example/{}", name)}},
                   "email_addr=new@example.org&user_name=new&passwd_hash=" + std::string(32, 'a'))
        .body;
  };
  for (const auto& [option, answer] :
       {std::pair{"<disable_account_creation/>", "no new accounts"},
        std::pair{"<disable_account_creation_rpc/>", "web site"},
        std::pair{"<account_creation_rpc_require_consent/>", "web site"}}) {
    configure(option);
    CHECK_THAT(page("create_account.php"), Has(answer));
    CHECK_THAT(page("get_project_config.php"), Has("<account_creation_disabled/>"));
    write_file(folder() / "config.xml", open);
  }

  configure("<min_passwd_length>11</min_passwd_length>");
  CHECK_THAT(page("create_account.php"), Has("<authenticator>"));
  CHECK_THAT(page("get_project_config.php"), Has("<min_passwd_length>11<"));
}

// One job of one copy, in the batch "b", which a computer holds.
struct OneJob : LiveProject {
  explicit OneJob(const std::string& elements) {
    configure("<allot_life_cycle/>" + elements);
    add_version();
    project::submit(database(), config::load_project(folder()),
                    {.app = "app",
                     .job_name = "job",
                     .batch = "b",
                     .outputs = {"out"},
                     .figures = {.copies = 1}});
    reply = call(computer);
    REQUIRE(reply.tasks().size() == 1);
    computer.seconds = 0;
  }

  void report(int exit_status) {
    computer.finish_all(exit_status);
    call(computer);
    advance(Seconds{1});
  }

  void advance(Seconds ahead) { run_work(daemons::life_cycle_work, later(current_time(), ahead)); }

  fleet::Computer computer = new_computer();
  fleet::Reply reply{""};
};

TEST_CASE("a result is kept in the folder that is set, and its upload for the delay", "[options]") {
  OneJob job(
      "<allot_results_dir>done</allot_results_dir><delete_delay_hours>2</delete_delay_hours>");
  const config::Project files = config::load_project(job.folder());
  const xml::Element output = job.reply.all("file_info").back();
  const fs::path upload = project::upload_path(files, output["name"].text());
  post_upload(files, upload_request(output, "42"));

  job.report(0);
  CHECK(read_file(job.folder() / "done/b/job/out") == "42");
  job.advance(Seconds{3600});
  CHECK(fs::exists(upload));
  job.advance(Seconds{7300});
  CHECK(!fs::exists(upload));
}

TEST_CASE("a replacement is raised in priority as the options say", "[options]") {
  const std::string always = "<reliable_priority_on_over>7</reliable_priority_on_over>";
  const std::string if_silent =
      "<reliable_priority_on_over_except_error>4</reliable_priority_on_over_except_error>";
  const auto [config, fails, priority] = GENERATE_COPY(table<std::string, bool, int>(
      {{always, true, 7}, {if_silent, true, 0}, {if_silent, false, 4}}));
  OneJob job(config);

  if (fails) job.report(1);
  job.advance(30 * one_day);

  CHECK(job.query<int>("SELECT COUNT(*) FROM result") == 2);
  CHECK(job.query<int>("SELECT priority FROM result WHERE id = 2") == priority);
}

TEST_CASE("a job whose copy failed leaves its class, unless that is static", "[options]") {
  const bool stays = GENERATE(false, true);
  OneJob job(fmt::format(
      "<homogeneous_redundancy>2</homogeneous_redundancy><hr_class_static>{}</hr_class_static>",
      stays));

  job.report(1);

  CHECK(job.query<bool>("SELECT hr_class <> 0 FROM workunit") == stays);
}

TEST_CASE("the grace period is added to the stored deadline alone", "[options]") {
  OneJob job("<report_grace_period>90</report_grace_period>");

  CHECK(job.reply["result"]["report_deadline"].number() ==
        job.query("SELECT report_deadline - 90 FROM result"));
}

}  // namespace
}  // namespace allot::test
