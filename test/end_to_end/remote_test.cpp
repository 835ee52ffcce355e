// The commands on batches from a folder with no project, through real web servers.
#include <random>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "db/core/lease.h"
#include "support/admin.h"
#include "support/servers/authority.h"
#include "support/servers/own_web_server.h"
#include "wrapping/archive.h"

namespace allot::test {
namespace {

struct Laptop : Admin {
  void let_ann_submit() {
    environment["ALLOT_KEY"] = succeeds({"user", "add", "ann@example.org"});
    succeeds({"user", "allow", "ann@example.org"});
  }

  [[nodiscard]] Command command(const std::string& words) const {
    return {.arguments = {"sh", "-c", R"(exec "$0" )" + words, sibling_program("allot")},
            .directory = home.path(),
            .environment = environment,
            .inherits_environment = false};
  }

  std::string types(const std::string& words) const {  // NOLINT(modernize-use-nodiscard)
    const Run result = run(command(words));
    INFO(words << ": " << result.output);
    REQUIRE(result.status == 0);
    return result.output;
  }

  void is_told(const std::string& words, const std::string& message) const {
    const Run result = run(command(words));
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Has(message));
  }

  ScratchFolder home;
  std::map<std::string, std::string> environment{{"HOME", home.path()}, {"PATH", "/usr/bin:/bin"}};
  int port = stack::free_port();
};

std::string noise(std::size_t size) {
  std::mt19937 random(1);  // NOLINT(cert-msc*)
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

// Each file's path, content and whether it can be run.
std::string listing_of(const fs::path& folder) {
  std::string listing;
  for (const std::string& path : wrapping::tree_of(folder)) {
    if (path == "manifest.csv" || path == ".allot-batch") continue;
    const bool can_run =
        (fs::status(folder / path).permissions() & fs::perms::owner_exec) != fs::perms::none;
    listing +=
        fmt::format("{} {} {}\n", path, can_run,
                    fs::is_directory(folder / path) ? "" : md5_hex(read_file(folder / path)));
  }
  return listing;
}

TEST_CASE_METHOD(
    Laptop,
    "a batch from afar, over HTTPS and with a real client, gives what it gives on the server",
    "[remote]") {
  const std::string url = fmt::format("https://127.0.0.1:{}/lab/", port);
  write_self_signed(home.path() / "own", "127.0.0.1");
  init_on_shared_database(url,
                          {"--cert", home.path() / "own.crt", "--key", home.path() / "own.key"});
  succeeds({"up", "--clients", "1"});
  write_file(folder() / "copy",
             "#!/bin/sh\nmkdir -p out/empty && cp \"$1\" tools/say out && tools/say\n");
  succeeds({"app", "add", "copy", "copy"});
  let_ann_submit();
  is_told("status", "allot login");
  is_told("login " + url, "--ca-file");
  is_told("login http://lab.example.org/", "in the clear");
  CHECK_THAT(types("login --ca-file own.crt " + url), Has("ann@example.org"));
  CHECK(fs::status(home.path() / ".config/allot/login.json").permissions() == owner_only);
  environment.erase("ALLOT_KEY");

  write_file(home.path() / "in/caf\xe9 \"1\" %41?.txt", "odd");
  write_file(home.path() / "in/large", noise(1'500'000));
  write_file(home.path() / "in/.hidden", "not sent");
  write_file(home.path() / "tools/say", "#!/bin/sh\necho hello\necho oops >&2\n",
             fs::perms::owner_all);
  const std::string submission =
      "submit copy --batch b --each in --input tools --output out --runtime 1s -- {input}";
  const std::string on_server = fmt::format("-C '{}' ", folder().string());
  CHECK(types(replace_all(submission, " -- ", " --dry-run -- ")) ==
        types(on_server + replace_all(submission, " -- ", " --dry-run -- ")));
  CHECK(types(submission) == "Sent 3 files (1.4 MB).\n" + types(on_server + submission));
  CHECK_THAT(types(submission), Has("Submitted 0 jobs") && !Has("Sent"));

  types("collect b afar --timeout 4m");
  types(on_server + "collect b here --timeout 4m");
  CHECK(listing_of(home.path() / "afar") == listing_of(home.path() / "here"));
  CHECK(read_file(home.path() / "afar/large/out/large") == noise(1'500'000));
  CHECK_THAT(listing_of(home.path() / "afar"),
             Has("out/caf\xe9 \"1\" %41?.txt") && Has("out/empty") && Has("out/say true"));
  CHECK_THAT(read_file(home.path() / "afar/manifest.csv"),
             Has("\nb_large,large,large,done,1,1.00,"));
  CHECK_THAT(types("logs b_large"), Has("==> b_large_0 on host 1") && Has("oops"));
  CHECK_THAT(types("jobs b --state done"), Has("\nb_large "));
  CHECK_THAT(types("explain --batch b"), Has("No job waits"));
  is_told("collect b here", "holds another batch");
  CHECK_THAT(types("delete b --yes"), Has("Deleted b, with 2 jobs"));
  // The folder now has the only copy of those answers.
  types(submission);
  is_told("collect b afar", "holds another batch");
  CHECK_THAT(succeeds({"status", "b"}), Has("2 done"));
  types("logout");
  is_told("status", "allot login");
}

TEST_CASE_METHOD(Laptop, "transfers go on where they were cut, and nothing is doubled",
                 "[remote_transfers]") {
  const std::string server = GENERATE("private", "nginx", "apache");
  INFO(server);
  const std::string url = fmt::format("http://127.0.0.1:{}/lab/", port);
  init_on_shared_database(url, {"--web-server", server});
  succeeds({"up"});
  std::optional<Process> own;
  if (server != "private") own.emplace(start_own_web_server(server, folder(), port));
  write_file(folder() / "run.sh", "#!/bin/sh\n");
  succeeds({"app", "add", "app", "run.sh"});
  let_ann_submit();
  environment["ALLOT_SERVER"] = url;
  environment["http_proxy"] = "http://127.0.0.1:1/";  // It would be given the key in the clear.

  const std::string content = noise(3'000'000);
  write_file(home.path() / "large", content);
  write_file(folder() / "upload/.submitters/1" / (sha256_hex(content) + ".part"),
             content.substr(0, 1'000'000));
  CHECK(nlohmann::json::parse(types("submit app --json --batch b --input large"))["sent_bytes"] ==
        2'000'000);

  // As if a host had run it.
  db::Connection database(DatabaseServer::instance().login);
  write_file(folder() / "results/u1.b/u1.b/out", content);
  database.execute(db::Sql("DELETE FROM workunit"));
  database.execute(db::Sql("UPDATE allot_job SET state = 1"));
  types("collect b out");
  const fs::path copy = home.path() / "out/b/out";
  CHECK(read_file(copy) == content);
  // What a cut leaves is not fetched again, which these other bytes show.
  const auto modified =
      std::chrono::file_clock::to_sys(fs::last_write_time(copy)).time_since_epoch() /
      std::chrono::seconds{1};
  fs::remove(copy);
  write_file(
      home.path() / "out/.allot-partial" / md5_hex(fmt::format("b/out 3000000 {}", modified)),
      "12345");
  types("collect b out");
  CHECK(read_file(copy) == "12345" + content.substr(5));
  CHECK(!fs::exists(home.path() / "out/.allot-partial"));

  // The command dies after its request has gone out, and before it has heard of its batch.
  std::optional<db::Lease> holdup(std::in_place, database, "submitter_u1.");
  Process cut(command("submit app --count 3"));
  REQUIRE(eventually([&] {
    return database.value<bool>(
        db::Sql("SELECT 1 FROM information_schema.processlist WHERE state = 'User lock'"));
  }));
  cut.stop(SIGKILL);
  holdup.reset();
  CHECK_THAT(types("submit app --count 3"), Has("The batch had 3 jobs already"));
  CHECK_THAT(types("submit app --count 3"), Has("Submitted 3 jobs"));

  is_told("submit app --class fast", "for the admin");
  environment["ALLOT_SERVER"] = url + "elsewhere/";
  is_told("status", "is that the project's URL?");
}

}  // namespace
}  // namespace allot::test
