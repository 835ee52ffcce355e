// A database that hangs, is locked, has become a replica, or is not who it says it is.
#include <deque>

#include "base/text.h"
#include "db/reports/server_traits.h"
#include "support/posted.h"
#include "support/servers/database_server.h"
#include "support/servers/serving.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

struct Impatient : LiveProject {
  Impatient() {
    add_version();
    submit(5);
    call(computer);
    computer.finish_all();
    configure("<allot_db_timeout>1</allot_db_timeout>");
  }

  static void require_deferred(const fleet::Reply& reply) {
    REQUIRE((reply.is_whole() && reply["project_is_down"]));
    CHECK(reply["request_delay"].number() >= 60);
    CHECK(reply.acknowledged().empty());
  }

  // Once the database has caught up.
  bool is_served() {
    return eventually([&] { return call(computer).acknowledged() == Names{"job_1_0"}; });
  }

  fleet::Computer computer = new_computer();
};

struct Frozen {
  Frozen() { DatabaseServer::instance().signal(SIGSTOP); }
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  ~Frozen() { DatabaseServer::instance().signal(SIGCONT); }
};

TEST_CASE_METHOD(Impatient, "while the database hangs, every request gets a whole reply",
                 "[outage]") {
  const std::string stranger = new_computer().request();
  std::deque<Posted> posted;
  server::Instance scheduler(folder(), rpc::Lifetime::many_requests);
  std::ignore = reply_from(scheduler, stranger);
  {
    const Frozen frozen;
    while (posted.size() < 600) posted.emplace_back(scheduler, computer.request());
    for (Posted& one : posted) require_deferred(fleet::Reply(one.reply.get()));
    require_deferred(post(computer.request()));
  }

  // Most were given up in the queue, and did not each wait for a time-out of their own.
  CHECK(eventually([&] { return contains(log(), "it has waited too long"); }));
  CHECK(fleet::Reply(reply_from(scheduler, computer.request())).acknowledged() == Names{"job_1_0"});
}

TEST_CASE_METHOD(Impatient, "a lock that is kept defers requests, and leaves no session behind",
                 "[outage]") {
  configure("<allot_db_timeout>3</allot_db_timeout>");
  execute("BEGIN");
  execute(GENERATE("UPDATE host SET timezone = 1", "LOCK TABLES host WRITE"));

  const fleet::Reply reply = post(computer.request());

  require_deferred(reply);
  CHECK_THAT(reply.messages(), Has("busy"));
  CHECK(query("SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE '%UPDATE'") ==
        0);
  execute("COMMIT");
  execute("UNLOCK TABLES");
  CHECK(is_served());
}

TEST_CASE_METHOD(Impatient, "a server that freezes does not keep its locks", "[outage]") {
  if (skipped_unless(contains(query<std::string>("SELECT VERSION()"), "MariaDB"), "MariaDB"))
    return;
  db::Database silent;
  db::Connection& connection = silent.open(DatabaseServer::instance().login, Seconds{1});
  connection.execute(db::Sql("BEGIN"));
  connection.execute(db::Sql("UPDATE host SET timezone = 1"));

  CHECK(is_served());
}

// Another MariaDB, with the same account and no tables.
struct OtherServer {
  void start(std::vector<std::string> options) {
    process.reset();
    options.emplace_back("--innodb-flush-method=nosync");
    process.emplace(stack::start({folder.path(), folder.path() / "out", login, options}));
  }

  ScratchFolder folder;
  DatabaseLogin login{fmt::format("127.0.0.1:{}", stack::free_port()), "boinc", "boinc",
                      DatabaseServer::instance().login.password};
  std::optional<Process> process;
};

TEST_CASE_METHOD(Impatient, "the first database that takes writes is used", "[outage]") {
  OtherServer replica;
  replica.start({"--read-only", "--innodb-flush-log-at-trx-commit=2"});
  const stack::Listener silent;
  configure(
      fmt::format("<db_host>127.0.0.1:{}</db_host><allot_db_timeout>3</allot_db_timeout>"
                  "<allot_db_fallback_hosts>{}, 127.0.0.1:{}</allot_db_fallback_hosts>",
                  stack::free_port(), replica.login.host, silent.port));
  require_deferred(post(computer.request()));
  CHECK_THAT(log(), Has(replica.login.host + ": the server takes no writes"));

  configure(fmt::format("<allot_db_fallback_hosts>{}\r\n{}</allot_db_fallback_hosts>",
                        replica.login.host, DatabaseServer::instance().login.host));
  CHECK(is_served());

  db::Connection careless(replica.login);
  CHECK_FALSE(db::server_traits(careless).syncs_commits);
  CHECK(db::server_traits(database()).syncs_commits);
}

TEST_CASE_METHOD(Impatient, "TLS, once configured, is verified and fails closed", "[outage]") {
  const auto certify = [&](const std::string& name, const std::string& address) {
    REQUIRE(run({{"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj",
                  "/CN=" + name, "-addext", "subjectAltName=IP:" + address, "-keyout",
                  name + ".key", "-out", name + ".pem"},
                 folder()})
                .status == 0);
  };
  certify("right", "127.0.0.1");
  certify("elsewhere", "192.0.2.1");
  OtherServer server;
  const auto serve_as = [&](const std::string& name) {
    const std::string stem = folder() / name;
    server.start(
        {"--ssl-cert=" + stem + ".pem", "--ssl-key=" + stem + ".key", "--ssl-ca=" + stem + ".pem"});
  };
  const auto connects = [&](const std::string& authority) {
    configure("<allot_db_tls_ca>" + authority + "</allot_db_tls_ca>");
    return stack::accepts(config::load_project(folder()).options.database);
  };

  CHECK_FALSE(connects("right.pem"));  // The usual server has no certificate of ours.
  require_deferred(post(computer.request()));

  configure("<db_host>" + server.login.host + "</db_host>");
  serve_as("elsewhere");
  CHECK_FALSE(connects("elsewhere.pem"));
  serve_as("right");
  CHECK_FALSE(connects("elsewhere.pem"));
  CHECK_FALSE(connects("missing.pem"));
  CHECK(connects("right.pem"));

  REQUIRE(run({{"mariadb", "--no-defaults", "--socket=data/mariadb.sock",
                "--execute=ALTER USER boinc@'127.0.0.1' REQUIRE X509"},
               server.folder.path()})
              .status == 0);
  CHECK_FALSE(connects("right.pem"));
  configure(
      "<allot_db_tls_cert>right.pem</allot_db_tls_cert><allot_db_tls_key>right.key</"
      "allot_db_tls_key>");
  CHECK(connects("right.pem"));
  CHECK_THROWS_WITH(connects(""), Has("config.xml:") && Has("TLS needs a file"));
}

TEST_CASE_METHOD(Impatient, "a dump made as the manual says is a working project", "[outage]") {
  if (skipped_unless(contains(query<std::string>("SELECT VERSION()"), "MariaDB"), "MariaDB"))
    return;
  const DatabaseServer& server = DatabaseServer::instance();
  const auto client = [&](const char* program, const std::vector<std::string>& more) {
    Command command{{program, "--no-defaults", "--host=127.0.0.1", "--user=boinc",
                     fmt::format("--port={}", server.port), "boinc"},
                    folder()};
    command.environment["MYSQL_PWD"] = server.login.password;
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    REQUIRE(run(command).status == 0);
  };
  client("mariadb-dump", {"--single-transaction", "--hex-blob", "--result-file=backup.sql"});
  fleet::Computer later = new_computer();
  REQUIRE(call(later).tasks() == Names{"job_2_0"});

  execute("DROP DATABASE boinc");
  execute("CREATE DATABASE boinc");
  execute("USE boinc");
  client("mariadb", {"--execute=source backup.sql"});

  configure("<allot_db_timeout>15</allot_db_timeout>");
  const fleet::Reply reply = call(computer);
  CHECK(reply.acknowledged() == Names{"job_1_0"});
  CHECK(reply.tasks() == Names{"job_2_0"});
}

TEST_CASE_METHOD(Impatient, "tables of version 7 are upgraded, and held tasks count", "[outage]") {
  execute("DROP TABLE allot_newcomer, allot_lease");
  execute("UPDATE allot_state SET value = 7 WHERE name = 'schema_version'");
  configure(
      "<allot_new_account_tasks>2</allot_new_account_tasks><allot_db_timeout>15</"
      "allot_db_timeout>");
  fleet::Computer second{.key = computer.key, .name = "second", .instances = 4};

  CHECK(call(second).tasks() == Names{"job_2_0"});
  CHECK(query("SELECT value FROM allot_state WHERE name = 'schema_version'") == 13);
}

}  // namespace
}  // namespace allot::test
