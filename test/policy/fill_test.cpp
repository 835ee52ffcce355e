#include <fmt/format.h>

#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

using Names = std::vector<std::string>;

// One CPU version, plenty of jobs, and a request for far more than any limit here allows.
Scenario hungry() {
  Scenario scenario;
  scenario.measure(scenario.add_version().id, 1e9);
  scenario.add_jobs(100);
  scenario.computer.seconds = 1e6;
  return scenario;
}

std::string aux_limit(const std::string& scope, const std::string& name,
                      const std::string& inside) {
  return fmt::format(
      "<config><max_jobs_in_progress><{0}><app_name>app1</app_name><{1}>{2}</{1}></{0}>"
      "</max_jobs_in_progress></config>",
      scope, name, inside);
}

TEST_CASE("each limit stops the fill where it should, and is named", "[policy]") {
  const auto [config, aux, preferences, count,
              reason] = GENERATE(table<std::string, std::string, std::string, std::size_t, Reason>({
      {"<max_wus_to_send>3</max_wus_to_send>", "", "", 12, Reason::reply_limit},
      {"<max_wus_to_send>3</max_wus_to_send><max_ncpus>2</max_ncpus>", "", "", 6,
       Reason::reply_limit},
      {"<max_wus_in_progress>2</max_wus_in_progress>", "", "", 5, Reason::in_progress_limit},
      {"<daily_result_quota>5</daily_result_quota>", "", "", 20, Reason::daily_quota},
      {"", aux_limit("project", "total_limit", "<jobs>7</jobs>"), "", 4, Reason::in_progress_limit},
      {"", aux_limit("app", "cpu_limit", "<jobs>3</jobs><per_proc/>"), "", 9,
       Reason::in_progress_limit},
      {"", "", "<max_jobs>4</max_jobs>", 1, Reason::user_task_limit},
      {"<dont_send_jobs/>", "", "", 0, Reason::sending_off},
      {"<min_sendwork_interval>3601</min_sendwork_interval>", "", "", 0, Reason::too_soon},
      {"<min_core_client_version>721</min_core_client_version>", "", "", 0, Reason::client_too_old},
      {"", "", "<no_cpu>1</no_cpu>", 0, Reason::processor_unwanted},
      {"", "", "<app_id>2</app_id>", 0, Reason::app_unselected},
      {"", "", "", 100, Reason::no_jobs},
  }));
  Scenario scenario = hungry();
  scenario.config = config;
  scenario.config_aux = aux;
  scenario.project_preferences = preferences;
  // Three in progress: one known to both sides, one only to the database, one only to the host.
  scenario.hold(2, VersionId{1});
  scenario.computer.versions_xml = declared("app1", 100, 1e9);
  scenario.computer.extra_xml =
      "<other_results><other_result><name>task101</name></other_result><other_result>"
      "<name>late</name><app_version>0</app_version></other_result></other_results>";

  const Decision decision = scenario.decide();

  INFO(config << aux << preferences);
  CHECK(decision.count() == count);
  CHECK(decision.stop() == reason);
  CHECK(decision.reply.messages().empty() == (count > 0));
  CHECK_THAT(decision.reply.messages(), !Has("No tasks available"));
}

TEST_CASE("a GPU counts as so many CPUs in the reply limit", "[policy]") {
  Scenario scenario = hungry();
  scenario.config = "<max_wus_to_send>2</max_wus_to_send><gpu_multiplier>3</gpu_multiplier>";
  scenario.computer.gpus_xml = nvidia().xml();

  CHECK(scenario.decide().count() == 14);  // 2 × (4 + 3 × 1)
}

TEST_CASE("the project says how much of the disk stays free", "[policy]") {
  Scenario scenario = hungry();
  scenario.computer.disk_free = 10.5 * gigabyte.value;
  for (SendableResult& job : scenario.jobs) job.disk = gigabyte;
  CHECK(scenario.decide().count() == 9);

  scenario.config = "<default_disk_min_free_gb>7</default_disk_min_free_gb>";
  CHECK(scenario.decide().count() == 3);
}

TEST_CASE("a job must fit the host", "[policy]") {
  const auto [job, count, message] = GENERATE(table<SendableResult, std::size_t, std::string>({
      {{.memory = {14.4e9}}, 5, ""},  // 90% of 16 GB.
      {{.memory = {14.5e9}}, 0, "needs 13.5 GB of memory (RAM), BOINC may use 13.41 GB"},
      {{.disk = {200e9}}, 2, ""},
      {{.disk = {499.5e9}}, 0, "of disk space"},  // The project keeps 1 GB free.
      {{.bandwidth = 2e7}, 0, "bandwidth"},
      {{.delay_bound = Seconds{1000}}, 4, ""},  // One for each idle CPU.
      {{.delay_bound = Seconds{999}}, 0, "deadline"},
  }));
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(5, 1000, job);
  scenario.computer.seconds = 1e5;
  scenario.computer.instances = 4;

  const Decision decision = scenario.decide();

  CHECK(decision.count() == count);
  CHECK_THAT(decision.reply.messages(), Has(message));
}

TEST_CASE("deadlines count the queue, the project's share and the client's margin", "[policy]") {
  const auto [config, held, share, buffer_days, count] =
      GENERATE(table<std::string, int, double, double, std::size_t>({
          {"", 0, 1, 0, 7},
          {"", 4, 1, 0, 3},
          {"", 0, 0.5, 0, 3},
          {"", 0, 1, 2, 5},
          {"", 0, 0, 9, 1},  // An idle CPU still gets a task that can finish.
          {"<allot_count_queue>0</allot_count_queue>", 4, 0.5, 2, 7},
          {"<ignore_delay_bound/>", 4, 1, 0, 10},
      }));
  Scenario scenario;
  scenario.config = config + "<allot_limit_risk>0</allot_limit_risk>";
  scenario.hold(held, scenario.add_version().id, one_day.count());
  scenario.add_jobs(10, one_day.count());
  scenario.computer.cpus = 1;
  scenario.computer.instances = 1;
  scenario.computer.seconds = 2e6;
  scenario.computer.resource_share = share;
  scenario.computer.buffer_days = buffer_days;

  CHECK(scenario.decide().count() == count);
}

TEST_CASE("what a host holds counts once, whatever has become of its version", "[policy]") {
  Scenario scenario;
  scenario.config = "<allot_limit_risk>0</allot_limit_risk>";
  scenario.hold(4, scenario.add_version().id, one_day.count());
  const AppId other = scenario.add_app().id;
  scenario.add_version("", linux_64, other);
  scenario.add_jobs(10, one_day.count(), {.app = other});
  scenario.computer.cpus = 1;
  scenario.computer.seconds = 2e6;
  std::size_t expected = 3;
  SECTION("deprecated") { scenario.catalog.apps.at(first_app).versions[0].deprecated = true; }
  SECTION("also in the client's estimated delay") { scenario.computer.busy = 4 * one_day.count(); }
  SECTION("but not if it is lost and overdue") {
    scenario.held[0].deadline = later(noon, Seconds{-1});
    expected = 4;
  }
  SECTION("also if it is due later, and more so on a shared host") {
    for (HeldTask& task : scenario.held) task.deadline = later(noon, 90 * one_day);
    CHECK(scenario.decide().count() == 3);  // More would have to jump the queue.
    scenario.computer.resource_share = 0.99;
    expected = 2;
  }
  CHECK(scenario.decide().count() == expected);
}

TEST_CASE("a busy host gets only the app whose deadline it can meet", "[policy]") {
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(5, one_day.count(), {.delay_bound = 4 * one_day});
  scenario.computer.busy = 3 * one_day.count();
  scenario.computer.on_frac = 0.5;
  CHECK_THAT(scenario.decide().reply.messages(), Has("deadline: it is 4.0 days away"));

  const AppId patient = scenario.add_app().id;
  scenario.add_version("", linux_64, patient);
  scenario.add_jobs(5, one_day.count(), {.app = patient, .delay_bound = 14 * one_day});
  CHECK(scenario.decide().reply.each("workunit", "app_name") == Names{"app2"});
}

TEST_CASE("an implausible DCF cannot lock a host out for good", "[policy]") {
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(5, one_day.count());
  scenario.computer.dcf = 100;
  scenario.computer.instances = 4;

  CHECK(scenario.decide().count() == 1);
}

TEST_CASE("jobs go by the user's choice of apps, then priority, then age", "[policy]") {
  Scenario scenario;
  const AppId unchosen = scenario.add_app().id;
  scenario.add_version();
  scenario.add_version("", linux_64, unchosen);
  scenario.add_jobs(1, 1000, {.app = unchosen, .priority = 99});
  scenario.add_jobs(1, 10);
  scenario.add_jobs(1, 9000);
  scenario.add_jobs(1, 10);
  scenario.add_jobs(1, 1000, {.priority = 1});
  scenario.add_jobs(1, 10, {.workunit = WorkunitId{2}});  // A host never gets two copies at once.
  scenario.project_preferences = "<app_id>1</app_id><allow_non_preferred_apps/>";
  scenario.computer.seconds = 1e5;

  CHECK(scenario.decide().reply.tasks() == Names{"task5", "task2", "task3", "task4", "task1"});
}

TEST_CASE("each resource is filled to its own seconds and instances", "[policy]") {
  Scenario scenario;
  scenario.plan_classes =
      plan_class("half", "<gpu_type>nvidia</gpu_type><ngpus>0.5</ngpus><avg_ncpus>1</avg_ncpus>") +
      plan_class("whole", "<gpu_type>amd</gpu_type><avg_ncpus>1</avg_ncpus>");
  for (const char* name : {"", "half", "whole"}) scenario.add_version(name);
  scenario.add_jobs(50, 11'000);
  scenario.config = "<allot_limit_risk>0</allot_limit_risk>";
  Card green = nvidia();
  green.count = 2;
  green.instances = 2;
  Card red = amd();
  red.seconds = 2500;  // Its tasks take 1000 seconds.
  scenario.computer.gpus_xml = green.xml() + red.xml() + intel().xml();
  scenario.computer.seconds = 12'000;
  const auto count = [&](const std::string& name) {
    return std::ranges::count(scenario.decide().reply.each("result", "plan_class"), name);
  };

  CHECK(count("half") == 4);
  CHECK(count("whole") == 3);
  CHECK(count("") == 2);
  CHECK(scenario.decide().reply["no_rsc_apps"].text() == "intel_gpu");

  scenario.project_preferences = "<no_ati>1</no_ati>";
  scenario.config = "<max_wus_in_progress_gpu>1</max_wus_in_progress_gpu>";
  CHECK(count("half") == 2);
  CHECK(count("whole") == 0);
}

TEST_CASE("no_rsc_apps never rules out everything, and old clients get its old form", "[policy]") {
  Scenario scenario;
  scenario.add_version("cuda_fermi");
  CHECK_FALSE(scenario.decide().reply["no_rsc_apps"]);

  scenario.computer.gpus_xml = nvidia().xml();
  scenario.computer.client = {6, 12, 34};
  scenario.add_jobs(1);
  const fleet::Reply reply = scenario.decide().reply;
  CHECK(reply["no_rsc_apps"].text() == "CPU");
  CHECK(reply["no_cpu_apps"].text() == "1");
  CHECK(reply["no_cuda_apps"].text() == "0");
  CHECK(reply["app_version"]["coproc"]["type"].text() == "CUDA");
}

TEST_CASE("max CPUs sets the threads of a task, and max jobs their number", "[policy]") {
  Scenario scenario;
  scenario.add_version("mt");
  scenario.add_jobs(10);
  scenario.config = "<max_wus_to_send>1</max_wus_to_send>";
  scenario.project_preferences = "<max_cpus>1</max_cpus><max_jobs>2</max_jobs>";
  scenario.computer.cpus = 8;
  scenario.computer.instances = 8;

  const Decision decision = scenario.decide();

  CHECK(decision.count() == 2);
  CHECK(decision.reply["app_version"]["avg_ncpus"].number() == 1);
  CHECK(decision.reply["app_version"]["cmdline"].text() == "--nthreads 1");
}

TEST_CASE("an empty reply leads with the true reason", "[policy]") {
  Scenario scenario = hungry();
  scenario.hold(1, scenario.add_version("cuda_fermi").id);
  scenario.config = "<max_wus_in_progress_gpu>1</max_wus_in_progress_gpu>";
  scenario.project_preferences = "<no_cpu>1</no_cpu>";
  scenario.computer.seconds = 0;
  scenario.computer.gpus_xml = nvidia().xml();

  CHECK(scenario.decide().reply.messages() ==
        "No NVIDIA GPU tasks sent: this computer has reached the limit of 1 tasks in progress.\n");
}

TEST_CASE("lost tasks", "[policy]") {
  Scenario scenario = hungry();
  scenario.config = "<resend_lost_results/><daily_result_quota>1</daily_result_quota>";
  scenario.hold(2, VersionId{1});

  SECTION("are resent with their version and deadline, outside the quota, and nothing else is") {
    scenario.add_version("mt");
    const Decision decision = scenario.decide();
    CHECK(decision.reply.tasks() == Names{"task101", "task102"});
    CHECK(decision.chosen().id == VersionId{1});
    CHECK(decision.plan.tasks[0].deadline == scenario.held[0].deadline);
    CHECK(decision.plan.host_versions.at(VersionId{1}).sent_today == 0);
  }
  SECTION("get a new deadline if the old one cannot be met") {
    scenario.held[0].deadline = later(noon, Seconds{999});
    CHECK(scenario.decide().plan.tasks[0].deadline == later(noon, 7 * one_day));
  }
  SECTION("are given up if their job no longer needs them") {
    scenario.held[0].unneeded = true;
    const Decision decision = scenario.decide();
    CHECK(decision.reply.tasks() == Names{"task102"});
    CHECK(decision.plan.expiries.at(0).name == "task101");
  }
  SECTION("wait while their plan class has a fault") {
    scenario.catalog.apps.at(first_app).versions[0].plan_class = "mistyped";
    CHECK(scenario.decide().plan.expiries.empty());
  }
  SECTION("wait while their resource is not asked for") {
    scenario.held[0].version = scenario.add_version("cuda_fermi").id;
    Card card = nvidia();
    card.seconds = 0;
    scenario.computer.gpus_xml = card.xml();
    const Decision decision = scenario.decide();
    CHECK(decision.reply.tasks() == Names{"task102"});
    CHECK(decision.plan.expiries.empty());
  }
}

}  // namespace
}  // namespace allot::test
