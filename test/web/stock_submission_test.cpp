// The calls of BOINC's own submission clients.
#include "base/clock.h"
#include "base/text.h"
#include "base/xml_writer.h"
#include "db/batches/submitters.h"
#include "db/stock/accounts.h"
#include "project/files/storage.h"
#include "project/submitters/file_store.h"
#include "project/submitters/vetting.h"
#include "rpc/hosts/identify.h"
#include "support/catch.h"
#include "support/researcher.h"
#include "web/site.h"
#include "web/submitters/stock/request.h"
#include "wrapping/archive.h"

namespace allot::test {
namespace {

using Contents = std::map<std::string, std::string>;
using Texts = std::vector<std::string>;

constexpr const char* stock_success = "<success";

std::string tag(std::string_view name, const auto& content) {
  return fmt::format("<{0}>{1}</{0}>\n", name, content);
}

std::string input_file(std::string_view mode, std::string_view source) {
  return tag("input_file", tag("mode", mode) + tag("source", source));
}

std::string staged(std::string_view name) { return input_file("local_staged", name); }

// The texts of the elements of that name, at any depth.
Texts texts_in(std::string_view reply, const std::string& name) {
  Texts texts;
  while (!(reply = after(reply, '<' + name + '>')).empty())
    texts.emplace_back(reply.substr(0, reply.find("</" + name + '>')));
  return texts;
}

std::string template_with_input(const std::string& name, const std::string& info = "",
                                const std::string& job = "") {
  return tag("input_template",
             tag("file_info", info) +
                 tag("workunit", tag("file_ref", tag("open_name", name) + "<copy_file/>") + job));
}

std::string template_with_outputs(const Texts& names,
                                  const std::string& info = "<url><UPLOAD_URL/></url>") {
  std::string infos;
  std::string references;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string macro = fmt::format("<OUTFILE_{}/>", i);
    infos += tag("file_info", tag("name", macro) + tag("max_nbytes", 1000) + info);
    references +=
        tag("file_ref", tag("file_name", macro) + tag("open_name", names[i]) + "<copy_file/>");
  }
  return tag("output_template", infos + tag("result", references));
}

// Two submitters, and a program that copies its arguments' files and its standard input.
struct StockClients : Researcher {
  StockClients() : ann(new_submitter("ann")), bob(new_submitter("bob")) {
    write_file(folder() / "run",
               "#!/bin/sh\necho z > zed; echo a > abc; echo note >&2; cat \"$@\" -\n");
    write_file(folder() / "model.bin", "the version's own");
    types("version add app 3 run model.bin");
  }

  std::string new_submitter(const std::string& name) {
    std::string key(trim(types("user add " + name + "@example.org")));
    db::allow_submitter(database(), id_of(key), {});
    return key;
  }

  UserId id_of(const std::string& key) {
    return query<UserId>("SELECT id FROM user WHERE authenticator = '" + key + "'");
  }

  http::Response send(const std::string& uri, const std::string& body = "",
                      const std::string& type = "") {
    return respond(scheduler,
                   {{"REQUEST_METHOD", body.empty() ? "GET" : "POST"},
                    {"REQUEST_URI", "/example/" + uri},
                    {"QUERY_STRING", std::string(after(uri, "?"))},
                    {"CONTENT_TYPE", type},
                    {"CONTENT_LENGTH", std::to_string(body.size())},
                    {"REMOTE_ADDR", address}},
                   body);
  }

  static std::string checked(const http::Response& response) {
    INFO(response.body);
    CHECK(response.status == 200);
    CHECK_FALSE(xml::Document(response.body).error());
    return response.body;
  }

  // As the Python client posts it.
  std::string rpc(const std::string& key, const std::string& name,
                  const std::string& elements = "") {
    return checked(
        send(name == "query_files" ? "job_file.php" : "submit_rpc_handler.php",
             http::encode_form({{"request", tag(name, tag("authenticator", key) + elements)}})));
  }

  static std::string upload_form(const std::string& key, const Contents& contents,
                                 std::string elements = "") {
    const auto part = [](const std::string& name, const std::string& content) {
      return "--edge\r\nContent-Disposition: form-data; " + name + "\r\n\r\n" + content + "\r\n";
    };
    std::string parts;
    for (const auto& [name, content] : contents) {
      elements += tag("phys_name", name);
      parts += part(R"(name="file_0"; filename="../../config.xml")", content);
    }
    return part(R"(name="request")", tag("upload_files", tag("authenticator", key) + elements)) +
           parts + "--edge--\r\n";
  }

  std::string post_form(const std::string& form) {
    return checked(send("job_file.php", form, "multipart/form-data; boundary=edge"));
  }

  std::string upload_files(const std::string& key, const Contents& contents,
                           const std::string& elements = "") {
    return post_form(upload_form(key, contents, elements));
  }

  Texts absent(const std::string& key, const Texts& names) {
    std::string elements;
    for (const std::string& name : names) elements += tag("phys_name", name);
    const std::string reply = rpc(key, "query_files", elements);
    CHECK_THAT(reply, Has("<absent_files>\n"));
    return texts_in(reply, "file");
  }

  std::string submit_batch(const std::string& key, const std::string& elements,
                           const std::string& name = "submit_batch") {
    return rpc(key, name, tag("batch", tag("app_name", "app") + elements));
  }

  // As an element.
  static std::string id_in(const std::string& reply) {
    INFO(reply);
    REQUIRE(texts_in(reply, "batch_id").size() == 1);
    return tag("batch_id", texts_in(reply, "batch_id")[0]);
  }

  std::string create_batch(const std::string& key, const std::string& name) {
    return id_in(rpc(key, "create_batch", tag("app_name", "app") + tag("batch_name", name)));
  }

  // The file, or the error.
  std::string download(const std::string& key, const std::string& command,
                       const std::string& subject, int file = 0) {
    const Contents fields{{"result_file", "result_name"},
                          {"batch_files", "batch_id"},
                          {"workunit_file", "wu_name"},
                          {"workunit_files", "wu_id"}};
    const http::Response response =
        send("get_output.php?" +
             http::encode_form(
                 {{"cmd", command},
                  {fields.at(command), subject},
                  {"file_num", std::to_string(file)},
                  {"auth_str", command == "workunit_file" ? key : md5_hex(key + subject)}}));
    std::string bytes = response.body;
    if (response.stream) response.stream([&](std::string_view block) { bytes += block; });
    CHECK((response.status == 200) != bytes.starts_with("ERROR: "));
    return bytes;
  }

  Contents unzipped(const std::string& key, const std::string& batch) {
    const ScratchFolder place;
    write_file(folder() / "outputs.zip",
               download(key, "batch_files", texts_in(batch, "batch_id").at(0)));
    REQUIRE(run({.arguments = {"cmake", "-E", "tar", "xf", folder() / "outputs.zip"},
                 .directory = place.path()})
                .status == 0);
    Contents contents;
    for (const std::string& path : wrapping::tree_of(place.path())) {
      if (fs::is_regular_file(place.path() / path)) contents[path] = read_file(place.path() / path);
    }
    return contents;
  }

  void tend(double day) { run_work(daemons::periodic_work, later(current_time(), day * one_day)); }

  std::string ann;
  std::string bob;
  std::string address = "127.0.0.1";
  server::Instance scheduler{folder(), rpc::Lifetime::one_request};
};

TEST_CASE_METHOD(StockClients, "a stock client takes a batch from its uploads to its retirement",
                 "[stock_submission]") {
  const auto published = files_in("download");
  const std::string batch = create_batch(ann, "first");
  CHECK(texts_in(rpc(ann, "query_batch", batch), "state") == Texts{"0"});
  CHECK(absent(ann, {"common", "own 1"}) == Texts{"0", "1"});
  CHECK_THAT(upload_files(ann, {{"common", "C\r\n--edg"}, {"own 1", "1"}}, batch),
             Has(stock_success));
  CHECK(absent(ann, {"common", "other", "own 1"}) == Texts{"1"});

  const std::string jobs =
      batch + tag("priority", 5) +
      tag("job_params", tag("rsc_fpops_est", 4e12) + tag("delay_bound", 0)) +
      tag("job", tag("name", "one") + tag("command_line", "common 'own 1'") + tag("priority", 9) +
                     tag("rsc_fpops_est", 2e12) + staged("common") + staged("own 1") +
                     input_file("inline", " a &lt; b\n")) +
      tag("job", tag("command_line", "common") + staged("common") + input_file("inline", "")) +
      tag("job", tag("name", "spare") + tag("priority", -1));
  CHECK(texts_in(submit_batch(ann, jobs, "estimate_batch"), "seconds") == Texts{"10000.000000"});
  CHECK(id_in(submit_batch(ann, jobs)) == batch);
  CHECK(id_in(submit_batch(ann, jobs)) == batch);
  CHECK_THAT(submit_batch(ann, batch + tag("job", tag("name", "one"))),
             Has("the name one is taken by a job that"));
  CHECK(
      query<std::string>(
          "SELECT GROUP_CONCAT(priority, ':', rsc_fpops_est DIV 1e12 ORDER BY id) FROM workunit") ==
      "9:2,5:4,-1:4");
  CHECK(files_in("download") == published + 4);
  CHECK(texts_in(checked(send("server_status.php?counts=1", "request=")),
                 "results_ready_to_send") == Texts{"3"});
  CHECK_THAT(download(ann, "result_file", "one_0"), Has("the job one has no answer yet"));

  run_task();
  const std::string details = batch + tag("get_job_details", 1) + tag("get_cpu_time", 1);
  const std::string midway = rpc(ann, "query_batch", details);
  CHECK(texts_in(midway, "name") == Texts{"first", "one", "first_2", "spare"});
  CHECK(texts_in(midway, "status") == Texts{"done", "queued", "queued"});
  CHECK(texts_in(midway, "state") == Texts{"1"});
  CHECK(texts_in(midway, "total_cpu_time").size() == 1);
  CHECK_THAT(rpc(ann, "abort_jobs", tag("job_name", "spare")), Has(stock_success));
  run_task();
  const std::string ended = rpc(ann, "query_batch", details);
  CHECK_THAT(ended, Has("<njobs>3</njobs>\n<fraction_done>1</fraction_done>\n<nerror_jobs>1</"
                        "nerror_jobs>\n<state>2</state>"));
  CHECK(texts_in(ended, "error") == Texts{"cancelled"});
  CHECK(texts_in(rpc(ann, "query_batch2", tag("batch_name", "first")), "status") ==
        Texts{"DONE", "DONE", "ERROR"});
  CHECK(texts_in(rpc(ann, "query_completed_job", tag("job_name", "one")), "canonical_resultid")
            .at(0) == texts_in(ended, "canonical_instance_id").at(0));
  CHECK_THAT(rpc(ann, "query_job", tag("job_id", texts_in(ended, "id").at(1))),
             Has("<name>one_0</name>") && Has("Completed and validated") && Has("<size>16</size>"));

  const Contents answers{{"one/stdout", "C\r\n--edg1 a < b\n"}, {"first_2/stdout", "C\r\n--edg"}};
  CHECK(download(ann, "result_file", "one_0") == answers.at("one/stdout"));
  CHECK_THAT(download(ann, "result_file", "one_1"), Has("answer is that of one_0"));
  CHECK(unzipped(ann, batch) == answers);
  const std::string stored = fmt::format("u{}.first", number(id_of(ann)));
  CHECK_THAT(types("jobs " + stored), Has(stored + "_2"));
  fs::remove_all(folder() / "results" / stored / (stored + "_2"));
  CHECK(unzipped(ann, batch).at("missing answers.txt") == "first_2\n");

  CHECK_THAT(rpc(ann, "retire_batch", batch), Has(stock_success));
  CHECK(texts_in(rpc(ann, "query_batch", batch), "state") == Texts{"4"});
  CHECK(texts_in(rpc(ann, "query_batches"), "id").empty());
  CHECK_THAT(submit_batch(ann, jobs), Has("has been retired"));
  CHECK(files_in("results") == 0);
  CHECK(files_in("download") == published);
  CHECK(db::disk_use(database(), id_of(ann)) == 0);

  for (const char* name : {"first", "first", "two words"}) create_batch(ann, name);
  CHECK(texts_in(rpc(ann, "query_batches"), "name") ==
        Texts{"first", "first_3", fmt::format("two_words_{:.8}", md5_hex("two words"))});
  CHECK_THAT(rpc(ann, "abort_batch", tag("batch_name", "two words")), Has(stock_success));
  CHECK(texts_in(rpc(ann, "query_batches"), "state") == Texts{"0", "0", "3"});
}

TEST_CASE_METHOD(StockClients,
                 "outputs keep their template's numbers, also once their job is purged",
                 "[stock_submission]") {
  tend(0);
  write_file(folder() / "templates/app_in",
             template_with_input("usual", "", tag("command_line", "usual")));
  write_file(folder() / "templates/app_out", template_with_outputs({"abc"}));
  CHECK(texts_in(rpc(ann, "get_templates", tag("app_name", "app")), "open_name") ==
        Texts{"usual", "abc"});
  CHECK_THAT(submit_batch(ann, tag("job", "")),
             Has("<error_msg>templates/app_in takes 1 input files"));
  const std::string batch = id_in(submit_batch(
      ann, tag("job", tag("name", "plain") + input_file("inline", "1")) +
               tag("job", tag("name", "own") + input_file("inline", "2") +
                              template_with_input(
                                  "mine", "",
                                  tag("command_line", "mine") + tag("rsc_memory_bound", 1234)) +
                              template_with_outputs({"zed", "stdout", "abc"}))));
  CHECK(query<std::string>("SELECT GROUP_CONCAT(rsc_memory_bound ORDER BY id) FROM workunit") ==
        "500000000,1234");
  run_task();
  run_task();

  for (const double day : {0.0, 31.0}) {
    tend(day);
    CHECK(query("SELECT COUNT(*) FROM workunit") == (day == 0 ? 2 : 0));
    CHECK(download(ann, "result_file", "plain_0") == "a\n");
    CHECK(download(ann, "result_file", "own_0") == "z\n");
    CHECK(download(ann, "workunit_file", "own", 1) == "2");
    CHECK_THAT(download(ann, "workunit_file", "own", 3), Has("has no file as its output 3"));
    CHECK_THAT(download(bob, "workunit_file", "own"), Has("you have no job named own"));
    CHECK(unzipped(ann, batch).size() == 4);
    CHECK(texts_in(rpc(ann, "query_batch", batch + tag("get_job_details", 1)), "status") ==
          Texts{"done", "done"});
    CHECK_THAT(rpc(ann, "query_completed_job", tag("job_name", "own")), Has("<exit_status>0<"));
  }
}

TEST_CASE_METHOD(StockClients, "a pinned batch is made for its version, and a failure is reported",
                 "[stock_submission]") {
  CHECK_THAT(submit_batch(ann, tag("app_version_num", 700) + tag("job", "")),
             Has("app has no version 7.00"));
  const std::string plain = id_in(
      submit_batch(ann, tag("app_version_num", 100) + tag("job", tag("command_line", "-x 1"))));
  CHECK(query("SELECT app_version_num FROM workunit") == 100);
  CHECK_THAT(query<std::string>("SELECT xml_doc FROM workunit"), Has("\n-x 1\n"));
  CHECK_THAT(rpc(ann, "abort_batch", plain), Has(stock_success));
  CHECK(texts_in(rpc(ann, "query_batch", plain), "state") == Texts{"3"});

  const std::string batch = id_in(submit_batch(ann, tag("job", tag("name", "bad"))));
  for (int attempt = 0; attempt < 5; ++attempt) {
    Volunteer host = new_volunteer(true);
    work(host, 3);
  }
  CHECK_THAT(rpc(ann, "query_batch", batch + tag("get_job_details", 1)),
             Has("<error>too_many_error_results<") && Has("<status>error<"));
  CHECK_THAT(rpc(ann, "query_completed_job", tag("job_name", "bad")),
             Has("<error_resultid>") && Has("<exit_status>3<") &&
                 Has("Traceback\nValueError: caf\xC3\xA9"));
}

TEST_CASE_METHOD(StockClients, "each stock route serves the owner, and nobody else",
                 "[stock_submission]") {
  const std::string batch = create_batch(ann, "b");
  upload_files(ann, {{"data", "ann's secret"}}, batch);
  submit_batch(ann, batch +
                        tag("job", tag("name", "j") + tag("command_line", "data") + staged("data") +
                                       input_file("inline", "")) +
                        tag("job", tag("name", "k")));
  run_task();
  const auto job = query<std::string>("SELECT MIN(id) FROM workunit");
  const std::string app = tag("app_name", "app");

  struct Trial {
    std::function<std::string(const std::string& key)> make;
    std::string for_other;
    std::string for_owner;
  };
  const auto calling = [&](const std::string& name, const std::string& elements) {
    return [=, this](const std::string& key) { return rpc(key, name, elements); };
  };
  const auto fetching = [&](const std::string& command, const std::string& subject) {
    return [=, this](const std::string& key) { return download(key, command, subject); };
  };
  const std::string no_batch = "you have no batch 1<";
  const std::vector<Trial> trials{
      {calling("query_batches", ""), "<query_batches>\n</query_batches>", "<name>b<"},
      {calling("query_batch", batch), no_batch, "<name>j<"},
      {calling("query_batch", tag("batch_name", "b")), "no batch named b", "<name>j<"},
      {calling("query_batch2", tag("batch_name", "b")), "no batch named b", "DONE"},
      {calling("query_job", tag("job_id", job)), "you have no job", "<name>j_0<"},
      {calling("query_completed_job", tag("job_name", "j")), "you have no job", "<exit_status>0"},
      {calling("get_templates", tag("job_name", "j")), "you have no job", "stdout"},
      {calling("query_files", tag("phys_name", "data")), "<file>0<", "<absent_files>\n</"},
      {calling("query_files", batch), no_batch, "<absent_files>"},
      {[&](const std::string& key) { return upload_files(key, {{"more", "x"}}, batch); }, no_batch,
       stock_success},
      {fetching("result_file", "j_0"), "you have no job", "ann's secret"},
      {fetching("workunit_file", "j"), "you have no job", "ann's secret"},
      {fetching("workunit_files", job), "you have no job", "j/stdout"},
      {fetching("batch_files", "1"), "you have no batch", "j/stdout"},
      {calling("estimate_batch", tag("batch", app + tag("job", ""))), "<seconds>", "<seconds>"},
      {calling("submit_batch", tag("batch", app + batch + tag("job", tag("name", "l")))), no_batch,
       batch},
      {calling("submit_batch", tag("batch", app + tag("job", staged("data")))),
       "you have no file named data", "<batch_id>"},
      {calling("create_batch", tag("app_name", "none")), "no app named none", "no app named none"},
      {calling("set_expire_time", batch + tag("expire_time", 5)), no_batch, stock_success},
      {calling("abort_jobs", tag("job_name", "k")), "you have no job", stock_success},
      {calling("abort_batch", batch), no_batch, stock_success},
      {calling("retire_batch", batch), no_batch, stock_success}};

  const std::string volunteer = new_computer().key;
  const std::string weak = rpc::weak_key(db::find_users(database(), std::array{ann}, {}).at(0));
  const auto state = [&] {
    return fmt::format(
        "{} {} {} {}", files_in("upload"), files_in("results"),
        query<std::string>("SELECT GROUP_CONCAT(name, state, expire_time) FROM batch"),
        query<std::string>("SELECT GROUP_CONCAT(name, error_mask) FROM workunit"));
  };
  for (const Trial& trial : trials) {
    INFO("trial " << &trial - trials.data());
    const std::string before = state();
    for (const std::string& key : {std::string(), std::string(32, '0'), volunteer, weak})
      CHECK_THAT(trial.make(key), Has("not the key of an account that may submit"));
    CHECK_THAT(trial.make(bob), Has(trial.for_other));
    address = "198.51.100.7";
    CHECK_THAT(trial.make(ann), Has("only over HTTPS"));
    address = "127.0.0.1";
    CHECK(state() == before);
    CHECK_THAT(trial.make(ann),
               Has(trial.for_owner) && !Has(fmt::format("u{}.", number(id_of(ann)))));
  }
  CHECK_THAT(rpc("", "ping"), Has(stock_success));
  CHECK_THAT(checked(send("server_status.php?counts=1")), Has("<wus_need_validate>0<"));
  CHECK(send("server_status.php").status == 404);
  CHECK_THAT(log(), !Has(ann) && !Has(bob));
}

TEST_CASE_METHOD(StockClients, "two submitters use the same names, and hostile ones reach nothing",
                 "[stock_submission]") {
  for (const std::string& key : {ann, bob}) {
    CHECK_THAT(upload_files(key, {{"data", key}}), Has(stock_success));
    submit_batch(
        key, tag("batch_name", "b") + tag("job", tag("name", "j") + tag("command_line", "data") +
                                                     staged("data") + input_file("inline", "")));
    run_task();
  }
  for (const std::string& key : {ann, bob}) CHECK(download(key, "result_file", "j_0") == key);

  const std::string anns = fmt::format("u{}.", number(id_of(ann)));
  const std::string anns_file = fmt::format("../{}/named.data", number(id_of(ann)));
  const auto kept = files_in("upload");
  for (const std::string& name :
       Texts{"../../config.xml", "/etc/passwd", anns_file, "..", ".hidden", "a/b", "a\\b",
             "x' OR '1'='1", "%", "a\nb", "\xff\xfe", "&lt;x&gt;", std::string(300, 'n')}) {
    INFO(name);
    CHECK_THAT(upload_files(bob, {{name, "x"}}), Has("cannot be a physical name"));
    CHECK_THAT(rpc(bob, "query_files", tag("phys_name", name)), Has("cannot be a physical name"));
    CHECK_THAT(submit_batch(bob, tag("job", staged(name))), Has("cannot be a physical name"));
    CHECK_THAT(submit_batch(bob, tag("job", tag("name", name))),
               Has("cannot be the name of a job"));
    CHECK_THAT(rpc(bob, "query_batch", tag("batch_name", name)), Has("no batch named"));
    CHECK_THAT(rpc(bob, "abort_jobs", tag("job_name", name)), Has("you have no job"));
    CHECK_THAT(download(bob, "result_file", name + "_0"), Has("you have no job"));
    CHECK_THAT(download(bob, "batch_files", name), Has("must be a whole number"));
  }
  CHECK_THAT(rpc(bob, "query_batch", tag("batch_name", anns + "b")), Has("no batch named"));
  CHECK_THAT(download(bob, "workunit_file", anns + "j"), Has("you have no job"));
  CHECK_THAT(download(bob, "workunit_file", "j", -1), Has("must be a whole number"));

  upload_files(bob, {{"model.bin", "another"}});
  const std::vector<std::pair<std::string, std::string>> refusals{
      {tag("job", input_file("local", "/etc/passwd")), R"("local" is refused)"},
      {tag("job", input_file("semilocal", "http://example.invalid/")), R"("semilocal" is refused)"},
      {tag("job", input_file("remote", "http://example.invalid/")), R"("remote" is refused)"},
      {tag("job", input_file("sandbox", "data")), R"("sandbox" is refused)"},
      {tag("job", input_file("inline", "<b>x</b>")), "holds markup"},
      {tag("input_template_filename", "../config.xml") + tag("job", ""),
       "input_template_filename&gt; is refused"},
      {tag("job", tag("target_host", 1)), "target_host&gt; is refused"},
      {tag("job", tag("name", "x")) + tag("job", tag("name", "X")), "two jobs are named"},
      {tag("job", tag("name", "nodelete")), "only the admin's jobs"},
      {tag("job", tag("rsc_fpops_est", "nan")), "must be a number"},
      {tag("job", staged("model.bin")), "the app's own"},
      {tag("job", staged("data") + template_with_input("model.bin")), "the app's own"},
      {tag("job", template_with_outputs({"model.bin"})), "the app's own"},
      {tag("job", staged("data") + template_with_input("in", tag("physical_name", "x"))),
       "&lt;physical_name&gt;"},
      {"<job>", "is not XML"},
      {"", "no jobs"}};
  for (const auto& [elements, message] : refusals)
    CHECK_THAT(submit_batch(bob, elements), Has(message));
  CHECK(query("SELECT COUNT(*) FROM workunit") == 2);
  CHECK(query("SELECT COUNT(*) FROM batch") == 2);
  CHECK(files_in("upload") == kept + 1);
}

TEST_CASE_METHOD(StockClients,
                 "uploads are whole, never change, and stay as promised within the quota",
                 "[stock_submission]") {
  const std::string block(100'000, 'x');
  db::set_disk_quota(database(), id_of(ann), 350'000);
  const std::string form = upload_form(ann, {{"a", block}, {"b", block}});
  CHECK_THAT(post_form(form.substr(0, form.size() - 20)), Has("cut short"));
  CHECK_THAT(upload_files(ann, {{"a", "1"}}, tag("phys_name", "b")), Has("the form has fewer"));
  CHECK(files_in("upload") == 0);

  const std::string batch = create_batch(ann, "b");
  const auto until = [](double days) {
    return tag("delete_time", number(later(current_time(), days * one_day)));
  };
  CHECK_THAT(upload_files(ann, {{"held", block}}, batch), Has(stock_success));
  CHECK_THAT(upload_files(ann, {{"held", "other"}, {"new", "1"}}), Has("never changes"));
  CHECK_THAT(upload_files(ann, {{"held", block}}, batch), Has(stock_success));
  CHECK_THAT(upload_files(ann, {{"dated", block}}, until(30)), Has(stock_success));
  CHECK_THAT(upload_files(ann, {{"lapsed", block}}, until(-1)), Has(stock_success));
  CHECK_THAT(upload_files(ann, {{"fresh", block}}), Has(stock_success));
  CHECK_THAT(upload_files(ann, {{"excess", block}}), Has("still to be kept"));

  const fs::path store = project::store_folder(files(), id_of(ann));
  for (const fs::path& old : {store / "named.held", store / "batch.1"})
    fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days{8});
  CHECK(project::sweep_file_stores(files()) == 0);
  rpc(ann, "retire_batch", batch);
  CHECK_THAT(upload_files(ann, {{"last", block}}), Has(stock_success));
  CHECK(absent(ann, {"held", "dated", "lapsed", "fresh", "excess", "new", "last"}) ==
        Texts{"0", "2", "4", "5"});

  // Little of a stranger's body is read, however long that is.
  for (const std::string& body :
       {upload_form("wrong", {{"a", std::string(1'000'000, 'x')}}), std::string(1'000'000, 'x')}) {
    const Posted posted(scheduler, body,
                        {{"REQUEST_METHOD", "POST"},
                         {"REQUEST_URI", "/example/job_file.php"},
                         {"CONTENT_TYPE", "multipart/form-data; boundary=edge"},
                         {"REMOTE_ADDR", address}});
    CHECK_THAT(posted.response.body, Has("<error_msg>"));
    CHECK(posted.unread.size() > 850'000);
  }
  CHECK_THAT(rpc(ann, "query_batches", std::string(web::stock::longest_request, 'x')),
             Has("a request can have 64 MiB"));
}

TEST_CASE_METHOD(StockClients,
                 "the stock calls reach a submitter's other batches, and none of the admin's",
                 "[stock_submission]") {
  project::submit(database(), files(),
                  {.app = "app",
                   .batch = "mine",
                   .requester = {db::load_submitters(database()).at(0)},
                   .outputs = {"zed", "abc"}});
  run_task();
  CHECK(texts_in(rpc(ann, "query_batch", tag("batch_name", "mine")), "name") ==
        Texts{"mine", "mine"});
  CHECK(download(ann, "result_file", "mine_0", 1) == "a\n");

  project::submit(database(), files(), {.app = "app", .batch = "admins", .owner = id_of(ann)});
  CHECK_THAT(rpc(ann, "retire_batch", tag("batch_id", 2)), Has("you have no batch 2"));
}

TEST_CASE("a submitter's template may name only its job's own files and figures",
          "[stock_submission]") {
  const project::InputTemplate inputs = project::vet_input_template(
      template_with_input("in/a b.txt", "<number>0</number><gzip/>", tag("delay_bound", 60)));
  CHECK(inputs.files.at(0).open_name == "in/a b.txt");
  CHECK(inputs.figures.delay_bound == 60);
  CHECK_THAT(project::vet_output_template(template_with_outputs({"out"}))
                 .expand("j_0", "http://here/", nullptr),
             Has("<url>http://here/</url>") && Has("<name>j_0_r"));

  for (const char* name :
       {"physical_name", "url", "executable", "no_delete", "sticky", "nbytes", "file_signature"}) {
    const std::string refusal = fmt::format("may have <{}> in <file_info>", name);
    CHECK_THROWS_WITH(project::vet_input_template(template_with_input("in", tag(name, 1))),
                      Has(refusal));
    if (name != std::string_view("url"))
      CHECK_THROWS_WITH(project::vet_output_template(template_with_outputs({"out"}, tag(name, 1))),
                        Has(refusal));
  }
  for (const char* name :
       {"credit", "plan_class", "cmdline", "batch", "version_num", "buda_app_name", "CREDIT"})
    CHECK_THROWS_WITH(project::vet_input_template(template_with_input("in", "", tag(name, 1))),
                      Has('<' + lower(name) + "> in <workunit>"));
  for (const char* name :
       {"../x", "/x", "./x", "a//b", "a\\b", "init_data.xml", "INIT_DATA.XML", "init_data.xml.",
        "allot_lib/x", "a&lt;b", "", "a</open_name><open_name>b"}) {
    CHECK_THROWS_WITH(project::vet_input_template(template_with_input(name)), Has("<open_name>"));
    CHECK_THROWS_WITH(project::vet_output_template(template_with_outputs({name})),
                      Has("<open_name>"));
  }
  for (const char* place : {"<url>http://example.invalid/</url>", "<url>x<UPLOAD_URL/></url>",
                            "<upload_url>http://example.invalid/</upload_url>"})
    CHECK_THROWS_WITH(project::vet_output_template(template_with_outputs({"out"}, place)),
                      Has("must be <UPLOAD_URL/>"));
  CHECK_THROWS_WITH(project::vet_output_template(replace_all(template_with_outputs({"out"}),
                                                             "<OUTFILE_0/>", "theirs@OUTFILE@0@")),
                    Has("must be <OUTFILE_0/>"));
  CHECK_THROWS_WITH(project::vet_input_template(template_with_input("in") + "<credit/>"),
                    Has("nothing may stand beside"));
}

TEST_CASE_METHOD(LiveProject, "a stock project's pages keep the addresses of remote submission",
                 "[stock_submission]") {
  server::Instance scheduler(folder(), rpc::Lifetime::one_request);
  config::Project stock = config::load_project(folder());
  stock.options.listen = ":9000";
  for (const std::string page :
       {"submit_rpc_handler.php", "job_file.php", "get_output.php", "server_status.php"}) {
    for (const char* method : {"GET", "POST"}) {
      const Posted posted(scheduler, "",
                          {{"REQUEST_METHOD", method}, {"REQUEST_URI", "/example/" + page}});
      CHECK(scheduler.router.route_for(posted.exchange).name.empty());
    }
    for (const char* web_server : {"nginx", "apache"}) {
      stock.options.web_server = web_server;
      CHECK_THAT(web::own_site(stock), !Has(page));
    }
  }
}

}  // namespace
}  // namespace allot::test
