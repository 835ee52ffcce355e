// Targeted, broadcast, non-CPU-intensive and BUDA jobs.
#include <future>

#include "support/cards.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

// The numbers of `assignment.target_type`.
enum Aim : std::uint8_t { everybody, a_host, a_user, a_team };

struct Assigning : Serving {
  Assigning() {
    add_version();
    write_file(folder() / "templates/out",
               "<file_info><name><OUTFILE_0/></name><max_nbytes>99</max_nbytes><url><UPLOAD_URL/></"
               "url></file_info>\n"
               "<result><file_ref><file_name><OUTFILE_0/></file_name><open_name>out</open_name></"
               "file_ref></result>\n");
    execute("INSERT INTO team (name) VALUES ('team')");
    execute("UPDATE user SET teamid = 1 WHERE id = 1");
    sibling.name = "sibling";
    for (fleet::Computer* one : {&computer, &sibling, &stranger}) {
      call(*one);
      one->seconds = 1e4;
    }
  }

  void assign(const std::string& name, Aim aim, bool broadcast = false) {
    submit(1, name);
    const auto job = query<std::int64_t>("SELECT MAX(id) FROM workunit");
    execute(fmt::format("DELETE FROM result WHERE workunitid = {}", job));
    execute(fmt::format(
        "UPDATE workunit SET result_template_file = 'templates/out', transitioner_flags = {},"
        " transition_time = 2147483647 WHERE id = {}",
        broadcast ? 1 : 2, job));
    execute(
        fmt::format("INSERT INTO assignment (target_type, target_id, multi, workunitid) VALUES "
                    "({}, 1, {:d}, {})",
                    number(aim), broadcast, job));
  }

  Names jobs_for(fleet::Computer& one) { return call(one).each("workunit", "name"); }

  fleet::Computer sibling = computer;
  fleet::Computer stranger = new_computer();
};

TEST_CASE_METHOD(Assigning, "a targeted job goes to its target, and to no more hosts than it needs",
                 "[special_work]") {
  assign("team", a_team);
  assign("host", a_host);
  assign("user", a_user);
  execute("UPDATE workunit SET target_nresults = 2 WHERE name <> 'user_1'");
  CHECK(jobs_for(computer).empty());
  configure("<enable_assignment/>");

  CHECK(jobs_for(stranger).empty());
  const fleet::Reply reply = call(computer);
  CHECK(reply.each("workunit", "name") == Names{"user_1", "host_1", "team_1"});
  CHECK_THAT(reply["result"]["file_ref"]["file_name"].text(), Has(reply.tasks().at(0)));
  CHECK(jobs_for(computer).empty());
  CHECK(jobs_for(sibling) == Names{"team_1"});

  computer.finish_all(1);
  CHECK(call(computer).acknowledged().size() == 3);
  execute("UPDATE workunit SET transition_time = 2147483647");
  CHECK(jobs_for(sibling) == Names{"user_1"});
}

TEST_CASE_METHOD(Assigning, "hosts that ask at once do not share a one-copy job",
                 "[special_work]") {
  configure("<enable_assignment/>");
  for (int i = 0; i < 4; ++i) assign(fmt::format("job{}", i), a_user);

  auto first = std::async(std::launch::async, [&] { return jobs_for(computer); });
  const std::size_t second = jobs_for(sibling).size();

  CHECK(first.get().size() + second == 4);
  CHECK(query("SELECT COUNT(*) FROM result") == 4);
}

TEST_CASE_METHOD(Assigning, "a broadcast reaches each host once, if the host can run it",
                 "[special_work]") {
  configure("<enable_assignment_multi/>");
  assign("all", everybody, true);
  assign("team", a_team, true);
  sibling.memory = 1e5;

  CHECK(jobs_for(computer) == Names{"all_1", "team_1"});
  CHECK(jobs_for(computer).empty());
  CHECK(jobs_for(stranger) == Names{"all_1"});
  CHECK(jobs_for(sibling).empty());
}

TEST_CASE_METHOD(Assigning,
                 "a user may take targeted jobs only, and a broken template stops only its job",
                 "[special_work]") {
  configure("<enable_assignment/>");
  assign("broken", a_user);
  execute("UPDATE workunit SET result_template_file = 'templates/gone'");
  assign("mine", a_user);
  submit(1, "anybodys");
  execute("UPDATE user SET seti_id = 1 WHERE id = 1");

  CHECK(jobs_for(computer) == Names{"mine_1"});
  CHECK_THAT(log(), Has("broken_1") && Has("templates/gone"));
}

TEST_CASE_METHOD(
    Assigning, "a server's replies are those of fresh processes, across a restart of the database",
    "[special_work]") {
  configure("<enable_assignment/><enable_assignment_multi/>");
  assign("mine", a_host);
  assign("all", everybody, true);
  submit(2);
  computer.seconds = 1500;
  stranger.seconds = 1001;

  CHECK(jobs_for(computer) == Names{"mine_1", "all_1"});
  CHECK(jobs_for(stranger) == Names{"all_1", "job_1"});
  stop_database();
  CHECK(post(computer.request())["project_is_down"]);
  start_database();

  CHECK(jobs_for(computer) == Names{"job_2"});
  CHECK_THAT(log(), Has("[HOST#1] [IP 198.51.100.7] request 1 failed"));
}

TEST_CASE_METHOD(Serving, "a host gets one non-CPU-intensive task without asking, and no second",
                 "[special_work]") {
  add_version();
  submit(100);
  execute("UPDATE workunit SET delay_bound = 1");
  const bool whole_project = GENERATE(false, true);
  configure(whole_project ? "<non_cpu_intensive/>" : "");
  execute(fmt::format("UPDATE app SET non_cpu_intensive = {:d}", !whole_project));
  computer.seconds = 0;

  const fleet::Reply reply = call(computer);

  CHECK(reply.tasks() == Names{"job_1_0"});
  CHECK(reply["app"]["non_cpu_intensive"].flag());
  CHECK(reply["non_cpu_intensive"].flag() == whole_project);
  CHECK(reply["code_sign_key"]);
  computer.seconds = 1e5;
  CHECK(call(computer).tasks().empty());
}

// Jobs "both_1" and "intel_1" of two BUDA apps, of which only the first has an ARM variant.
struct Containing : Serving {
  Containing() {
    add_variant("both", "intel", "");
    add_variant("both", "arm", "");
    add_variant("intel", "intel", "");
    write_file(folder() / "plan_class_spec.xml",
               "<plan_classes>" + plan_class("docker", "<docker/>") +
                   plan_class("cuda", "<gpu_type>nvidia</gpu_type><cuda/>") + "</plan_classes>");
    add_version("docker");
    for (const char* name : {"both", "intel"}) submit(1, name);
    execute(
        "UPDATE workunit SET xml_doc = REPLACE(xml_doc, '</workunit>',"
        " CONCAT('<buda_app_name>', SUBSTRING_INDEX(name, '_', 1), "
        "'</buda_app_name></workunit>'))");
    computer.host_xml = "<docker_version>4.3</docker_version><docker_type>2</docker_type>";
    computer.seconds = 1e4;
  }

  void add_variant(const std::string& app, const std::string& cpu,
                   const std::string& plan_class) const {
    const fs::path path = folder() / "buda_apps" / app;
    write_file(path / "desc.json", fmt::format(R"({{"name": "{}"}})", app));
    write_file(
        path / (cpu + plan_class) / "variant.json",
        fmt::format(
            R"({{"cpu_type": "{0}", "plan_class": "{1}", "file_infos": "<file_info><name>{0}{1}</name></file_info>",)"
            R"( "file_refs": "<file_ref><file_name>{0}{1}</file_name></file_ref>"}})",
            cpu, plan_class));
  }
};

TEST_CASE_METHOD(Containing, "an ARM host gets the ARM variant, and no job without one",
                 "[special_work]") {
  computer.platforms = {GENERATE("aarch64-unknown-linux-gnu", "arm64-apple-darwin")};
  execute("DELETE FROM platform WHERE name = '" + computer.platforms[0] + "'");
  execute("UPDATE platform p JOIN app_version v ON v.platformid = p.id SET p.name = '" +
          computer.platforms[0] + "'");

  const fleet::Reply reply = call(computer);

  CHECK(reply.tasks() == Names{"both_1_0"});
  CHECK(reply["workunit"]["file_ref"]["file_name"].text() == "arm");
  CHECK(std::ranges::count(reply.each("file_info", "name"), "arm") == 1);
}

TEST_CASE_METHOD(Containing, "a BUDA job takes its fastest variant, with a usage of its own",
                 "[special_work]") {
  add_variant("both", "intel", "cuda");
  computer.gpus_xml = nvidia().xml();

  const fleet::Reply reply = call(computer);

  REQUIRE(reply.tasks() == Names{"both_1_0", "intel_1_0"});
  CHECK(reply["workunit"]["file_ref"]["file_name"].text() == "intelcuda");
  CHECK(reply["workunit"]["coproc"]["type"].text() == "NVIDIA");
  CHECK(reply.all("app_version").size() == 1);
  CHECK(!reply["app_version"]["coproc"]);
  CHECK(!reply.all("workunit").at(1)["coproc"]);
}

TEST_CASE_METHOD(Containing, "a held BUDA task counts for the processor that runs it",
                 "[special_work]") {
  add_variant("both", "intel", "cuda");
  configure("<max_wus_in_progress>1</max_wus_in_progress>");
  computer.cpus = 1;
  computer.seconds = 0;
  computer.gpus_xml = nvidia().xml();
  REQUIRE(call(computer).tasks() == Names{"both_1_0"});

  computer.seconds = 1e4;
  CHECK(call(computer).tasks() == Names{"intel_1_0"});
}

}  // namespace
}  // namespace allot::test
