// Each fault is staged on a running project, seen in all five places, and cured.
#include "diagnose/findings/findings.h"

#include <thread>

#include "base/text.h"
#include "chaos/relay.h"
#include "support/catch.h"
#include "support/researcher.h"
#include "support/servers/database_server.h"

namespace allot::test {
namespace {

using Seen = std::set<std::string>;

// Its server runs as under FastCGI, with the background work.
struct Watched : Researcher {
  Watched() {
    configure(
        "<allot_status_password>secret</allot_status_password><next_rpc_delay>60</next_rpc_delay>");
    drop_overridden_options();
    host = new_volunteer(true);
    fetch(host);
    sound_config = read_file(folder() / "config.xml");
    background = std::jthread([this](const std::stop_token& stop) { server.runner.run(stop); });
  }

  http::Response get(const std::string& page) {
    return respond(server, {{"REQUEST_METHOD", "GET"},
                            {"REQUEST_URI", "/cgi/" + page},
                            {"HTTP_AUTHORIZATION", "Bearer secret"}});
  }

  static Seen names_in(const std::string& text, std::string_view pattern) {
    Seen seen;
    for (const std::string_view name : diagnose::finding_names()) {
      if (Pattern(fmt::format(fmt::runtime(pattern), name)).found_in(text)) seen.emplace(name);
    }
    return seen;
  }

  // The names of the findings, if all five places agree on them.
  std::optional<Seen> seen_everywhere() {
    const Seen on_page = names_in(get("status").body, "data-finding='{}'");
    const Run check = allot("check --json");
    last_check = check;
    const bool agree =
        on_page == names_in(get("metrics").body, "allot_findings[{{]name=.{}.,[^ ]* [1-9]") &&
        on_page == names_in(get("health").body, " {}[^_]") &&
        on_page == names_in(check.output, R"("name": "{}")") &&
        on_page == names_in(allot("status --json").output, R"("name": "{}")");
    return agree ? std::optional(on_page) : std::nullopt;
  }

  bool soon(const std::function<bool(const Seen&)>& holds) {
    return eventually(
        [&] {
          const auto seen = seen_everywhere();
          if (seen && holds(*seen)) return true;
          std::this_thread::sleep_for(std::chrono::milliseconds(500));
          return false;
        },
        std::chrono::seconds{30});
  }

  void restore_config() const { write_file(folder() / "config.xml", sound_config); }

  void restart_database(std::vector<std::string> options) {
    stop_database();
    DatabaseServer::instance().options = std::move(options);
    start_database();
  }

  // The running server does the rest.
  std::size_t work_quietly(int status) {
    const std::size_t count = fetch(host);
    status == 0 ? deliver(host, "right") : report(host, "", status);
    return count;
  }

  void await(const std::string& condition) {
    REQUIRE(eventually([&] { return query<bool>("SELECT " + condition); }));
  }

  Volunteer host;
  std::string sound_config;
  std::string kept;
  Run last_check;
  std::unique_ptr<chaos::Relay> relay;
  server::Instance server{folder(), rpc::Lifetime::many_requests};
  std::jthread background;
};

enum class Weight : std::uint8_t { warning, error, outage };

struct Fault {
  std::string finding;
  std::string evidence;
  Weight weight;
  std::function<void(Watched&)> stage;
  std::function<void(Watched&)> cure;
};

Fault stop_file(const std::string& finding, const std::string& file, Weight weight) {
  return {finding, file, weight, [=](Watched& p) { write_file(p.folder() / file, ""); },
          [=](Watched& p) { fs::remove(p.folder() / file); }};
}

std::vector<Fault> faults_of_the_server() {
  const auto restore = [](Watched& p) { p.restore_config(); };
  return {
      {"config_fault", "config.xml", Weight::error,
       [](Watched& p) { p.configure("<debug_send>1</debug_sned>"); }, restore},
      {"database_unreachable", "Access denied", Weight::error,
       [](Watched& p) { p.configure("<db_passwd>wrong</db_passwd>"); }, restore},
      {"disk_full", "too little free space", Weight::error,
       [](Watched& p) { p.configure("<allot_disk_reserve_mb>1e12</allot_disk_reserve_mb>"); },
       restore},
      {"keeper_fault", "cannot renew", Weight::error,
       [](Watched& p) {
         fs::remove(p.folder() / "run");  // The app's program, which is published already.
         write_file(p.folder() / "run/keeper_faults", "the keeper cannot renew\n");
       },
       [](Watched& p) { fs::remove(p.folder() / "run/keeper_faults"); }},
      stop_file("daemons_stopped", "stop_daemons", Weight::error),
      stop_file("uploads_stopped", "stop_upload", Weight::error),
      stop_file("scheduler_stopped", "stop_sched", Weight::outage),
      {"database_unfit", "update_6_13_2017, update_8_9_2017", Weight::outage,
       [](Watched& p) {
         p.execute("ALTER TABLE workunit DROP app_version_num");
         p.execute("ALTER TABLE host DROP p_ngpus");
       },
       [](Watched& p) {
         p.execute("ALTER TABLE workunit ADD app_version_num INT NOT NULL");
         p.execute("ALTER TABLE host ADD p_ngpus INT NOT NULL");
       }},
      {"database_unfit", "binlog_format is STATEMENT", Weight::outage,
       [](Watched& p) { p.restart_database({"--log-bin=changes", "--binlog-format=STATEMENT"}); },
       [](Watched& p) { p.restart_database({}); }},
      {"database_unfit", "lacks SKIP LOCKED", Weight::outage,
       [](Watched& p) {
         p.relay = std::make_unique<chaos::Relay>(DatabaseServer::instance().port,
                                                  chaos::Plant::old_database);
         p.configure("<db_host>" + p.relay->host() + "</db_host>");
       },
       restore},
      {"requests_failing", "Unknown column", Weight::error,
       [](Watched& p) {
         p.execute("UPDATE host SET rpc_time = rpc_time - 5");
         p.execute("ALTER TABLE host DROP n_bwup");
         CHECK(p.call(p.host.computer)["project_is_down"]);
       },
       [](Watched& p) {
         p.execute("ALTER TABLE host ADD n_bwup DOUBLE NOT NULL");
         p.execute("UPDATE allot_report SET time = time - 30 WHERE name = 'failure'");
         p.call(p.host.computer);
       }},
      {"stock_scheduler", "no feeder is enabled", Weight::error,
       [](Watched& p) {
         p.set_daemon("feeder -d 3");
         fs::copy_file("/bin/true", p.folder() / "cgi-bin/cgi");
       },
       [](Watched& p) {
         fs::copy_file(sibling_program("allot-sched"), p.folder() / "cgi-bin/cgi",
                       fs::copy_options::overwrite_existing);
       }},
  };
}

void stage_disagreement(Watched& p) {
  p.types("submit app --count 5 --batch b --quorum 2 --output out --runtime 1s");
  p.execute("UPDATE workunit SET max_success_results = 1");
  for (const char* output : {"one", "two"}) {
    Workshop::Volunteer volunteer = p.new_volunteer(true);
    p.fetch(volunteer);
    p.deliver(volunteer, output);
  }
}

void stage_invalid_results(Watched& p) {
  p.types("submit app --count 6 --batch b --output out --runtime 1s");
  p.fetch(p.host);
  p.report(p.host, "never uploaded");
}

void stage_missing_program(Watched& p) {
  p.kept = p.folder() / "download";
  fs::rename(p.kept, p.kept + ".moved");
  fs::create_directory(p.kept);
}

void stage_script(Watched& p, const std::string& role, const std::string& text) {
  p.types(fmt::format("app set app --{} {}", role, p.script("script", text)));
  p.types("submit app --batch b --quorum 2 --output out --runtime 1s");
  for (int copy = 0; copy < 2; ++copy) p.run_jobs("right");
}

std::vector<Fault> faults_of_the_work() {
  return {
      {"jobs_failing", "5 of the last 5 jobs of app have failed. In b_", Weight::error,
       stage_disagreement, [](Watched& p) { p.types("retry b"); }},
      {"results_invalid", "6 of the last 6 checked results of app 2.00 were invalid", Weight::error,
       stage_invalid_results, [](Watched& p) { p.types("version add app 3 run"); }},
      {"version_failing", "tasks of app 2.01 have failed", Weight::error,
       [](Watched& p) {
         p.types("version add app 2.01 run");
         p.types("submit app --count 4 --batch b --runtime 1s");
         p.work_quietly(139);
       },
       [](Watched& p) { p.types("version deprecate app 2.01"); }},
      {"version_file_missing", "every new host fails the tasks of app 2.00", Weight::error,
       stage_missing_program, [](Watched& p) { fs::rename(p.kept + ".moved", p.kept); }},
      {"no_host_fits", "allot retry b --memory", Weight::error,
       [](Watched& p) { p.types("submit app --count 3 --batch b --memory 1e13"); },
       [](Watched& p) { p.types("retry b --memory 1e6"); }},
      {"jobs_postponed", "the assimilator of app ended with status 1", Weight::error,
       [](Watched& p) { stage_script(p, "assimilator", "exit 1"); },
       [](Watched& p) { p.types("app set app --assimilator results"); }},
      {"stage_stalled", "has waited for the validator", Weight::error,
       [](Watched& p) { stage_script(p, "validator", "sleep 600"); },
       [](Watched& p) { p.types("app set app --validator " + p.script("mended", "exit 0")); }},
  };
}

std::vector<Fault> faults_of_hosts() {
  return {
      {"hosts_failing", "the last five results of host 1 (trusted1)", Weight::warning,
       [](Watched& p) {
         p.types("submit app --count 6 --batch b --runtime 1s");
         p.work_quietly(139);
         p.await("COUNT(*) = 6 FROM result WHERE server_state = 2");
         p.host = p.new_volunteer(true);
         p.work_quietly(0);
       },
       [](Watched& p) { p.types("host block 1"); }},
      {"hosts_refused", "the account key of host 1", Weight::warning,
       [](Watched& p) {
         p.execute("UPDATE host SET rpc_time = rpc_time - 5");
         p.kept = std::exchange(p.host.computer.key, "stale");
         p.call(p.host.computer);
         CHECK_THAT(p.types("explain --host 1"),
                    Has("It would get no work, because its account key is refused"));
       },
       [](Watched& p) {
         p.host.computer.key = p.kept;
         p.call(p.host.computer);
       }},
      {"hosts_silent", "It holds 2 tasks, and was last seen 10 min ago", Weight::warning,
       [](Watched& p) {
         p.types("submit app --count 2 --batch b --runtime 1s");
         p.fetch(p.host);
         p.execute("UPDATE host SET rpc_time = rpc_time - 600");
       },
       [](Watched& p) {
         p.host = p.new_volunteer(true);
         p.fetch(p.host);
         p.types("host drain 1");
       }},
  };
}

void stage_and_cure(const Fault& fault) {
  INFO(fault.finding << ": " << fault.evidence);
  Watched project;
  const auto is_well = [](const Seen& seen) { return seen.empty(); };
  CHECK(project.soon(is_well));

  fault.stage(project);
  const bool is_seen = project.soon([&](const Seen& seen) {
    return seen.contains(fault.finding) && contains(project.last_check.output, fault.evidence);
  });
  INFO("staged: " << project.last_check.output << project.get("health").body);
  CHECK(is_seen);
  CHECK((project.last_check.status != 0) == (fault.weight != Weight::warning));
  CHECK(project.get("health").status == (fault.weight == Weight::outage ? 503 : 200));

  fault.cure(project);
  const bool is_gone = project.soon(is_well);
  INFO("cured: " << project.last_check.output);
  CHECK(is_gone);
  CHECK(project.get("health").body == "ok\n");
}

TEST_CASE("a fault of the server shows everywhere, until it is cured", "[findings_server]") {
  for (const Fault& fault : faults_of_the_server()) stage_and_cure(fault);
}

TEST_CASE("a fault of the work or of a host shows everywhere, until it is cured",
          "[findings_work]") {
  for (const Fault& fault : faults_of_the_work()) stage_and_cure(fault);
  for (const Fault& fault : faults_of_hosts()) stage_and_cure(fault);
}

TEST_CASE_METHOD(Watched, "the health check learns of a fault though nobody looks",
                 "[findings_server]") {
  REQUIRE(get("health").body == "ok\n");
  types("submit app --memory 1e13");
  CHECK(eventually([&] { return get("health").body == "degraded: no_host_fits\n"; }));
}

TEST_CASE_METHOD(Watched, "a server keeps its login until the edited one works",
                 "[findings_server]") {
  REQUIRE(get("health").status == 200);
  const int port = stack::free_port();
  configure(fmt::format("<db_host>127.0.0.1:{}</db_host><long_name>Renamed</long_name>", port));
  drop_overridden_options();
  CHECK(get("health").body == "degraded: database_unreachable\n");
  CHECK_THAT(reply_from(server, host.computer.request()),
             Has("Renamed") && !Has("project_is_down"));

  if (skipped_unless(std::getenv("ALLOT_TEST_MYSQLD") == nullptr, "MariaDB's second port")) return;
  restart_database({fmt::format("--extra-port={}", port), "--extra-max-connections=50"});
  CHECK(eventually([&] { return get("health").body == "ok\n"; }));
  CHECK(server.project.current()->options.database.host == fmt::format("127.0.0.1:{}", port));
  restart_database({});
}

TEST_CASE("the manual defines every finding, in their order", "[findings_server]") {
  const std::string manual = read_file(fs::path(ALLOT_SOURCE_DIR) / "docs/reference/findings.md");
  std::string_view rest = manual;
  for (const std::string_view name : diagnose::finding_names()) {
    INFO(name);
    rest = after(rest, fmt::format("\n| `{}` |", name));
    REQUIRE_FALSE(rest.empty());
  }
}

}  // namespace
}  // namespace allot::test
