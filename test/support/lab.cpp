#include "support/lab.h"

#include "base/text.h"
#include "daemons/life_cycle.h"
#include "db/allot/nodes.h"
#include "project/apps/apps.h"
#include "support/servers/web.h"

namespace allot::test {

const char* const chemistry_policy = R"(
QOSCFG[high] QFLAGS=PREEMPTOR
QOSCFG[med]
QOSCFG[low] QFLAGS=PREEMPTEE
CLASSCFG[infinity] QDEF=med
CLASSCFG[verylong] QDEF=med
CLASSCFG[long] QDEF=med
CLASSCFG[medium] WCOVERRUN=00:30:00 QDEF=high QLIST=high^
CLASSCFG[short] WCOVERRUN=00:05:00 QDEF=high QLIST=high^
CLASSCFG[prefinity] MAX.PROC=1 QDEF=low QLIST=low^
#reservation 1
SRCFG[dayjobs] STARTTIME=8:00:00 ENDTIME=18:00:00
SRCFG[dayjobs] PERIOD=DAY DAYS=MON,TUE,WED,THU,FRI DEPTH=3
SRCFG[dayjobs] FLAGS=SPACEFLEX
SRCFG[dayjobs] CLASSLIST=short-,medium-,prefinity+
SRCFG[dayjobs] GROUPLIST=cb-
SRCFG[dayjobs] TASKCOUNT=4 RESOURCES=PROCS:1;MEM:3750
SRCFG[dayjobs] TPN=2
SRCFG[dayjobs] ACCESS=DEDICATED
# Reservation 2
SRCFG[anorgjobs] STARTTIME=00:00:00 ENDTIME=00:00:00
SRCFG[anorgjobs] PERIOD=DAY DAYS=ALL DEPTH=2
SRCFG[anorgjobs] OWNER=GROUP:cb
SRCFG[anorgjobs] FLAGS=SPACEFLEX
SRCFG[anorgjobs] CLASSLIST=short-,medium-
SRCFG[anorgjobs] GROUPLIST=cb+
SRCFG[anorgjobs] TASKCOUNT=4 RESOURCES=PROCS:1;MEM:3750
SRCFG[anorgjobs] TPN=2
SRCFG[anorgjobs] ACCESS=DEDICATED
)";

void submit_job(LiveProject& project, const LabJob& job, TimePoint time) {
  const project::BatchSpec wanted{.app = job.app,
                                  .job_name = job.name,
                                  .batch = job.name,
                                  .owner = UserId{job.submitter},
                                  .job_class = job.job_class,
                                  .jobs = project::jobs_of({.arguments = {job.name}}),
                                  .figures = {.estimate = job.seconds * 1e9,
                                              .memory = gigabyte.value * job.gigabytes,
                                              .disk = 1e7,
                                              .delay_bound = job.delay_bound.count(),
                                              .copies = 1,
                                              .priority = job.priority}};
  project::submit(project.database(), config::load_project(project.folder()), wanted);
  project.database().execute(
      db::Sql("UPDATE workunit SET create_time = {0}, transition_time = {0} WHERE name = {1}", time,
              job.name));
}

Lab::Lab(const std::vector<int>& cpus, TimePoint start) : now(start) {
  configure("<allot_life_cycle/><daily_result_quota>500</daily_result_quota>");
  drop_overridden_options();
  write_file(folder() / "plan_class_spec.xml",
             "<plan_classes>" +
                 plan_class("pair", "<min_ncpus>2</min_ncpus><max_threads>2</max_threads>") +
                 "</plan_classes>");
  add_version();
  project::add_app(database(), {.name = "wide"});
  add_version("pair", "wide");
  restart(0);
  for (const int count : cpus) {
    fleet::Computer computer = new_computer();
    computer.cpus = count;
    computer.memory = 4.5 * count * gigabyte.value;
    hosts.emplace_back(computer);
    poll(hosts.size() - 1);
  }
}

void Lab::set_policy(const std::string& text) {
  std::string file = "TIMEZONE UTC\nRMPOLLINTERVAL 00:01:00\n" + text + '\n';
  for (const Workstation& host : hosts) file += fmt::format("NODECFG[{}]\n", host.computer.id);
  write_file(folder() / "reservations.cfg", file);
  project_ = config::load_project(folder());
  restart(0);
  restart(1);
}

void Lab::restart(std::size_t server) {
  servers_.at(server) = std::make_unique<server::Instance>(
      folder(), rpc::Lifetime::many_requests, 1, [this] { return now; }, next_seed());
}

fleet::Reply Lab::send(const std::string& request, std::size_t server) {
  fleet::Reply reply(reply_from(*servers_.at(server), request));
  if (reply["project_is_down"]) throw std::runtime_error(log());
  return reply;
}

fleet::Reply Lab::poll(std::size_t host, std::size_t server, bool delivered) {
  fleet::Reply reply = send(hosts.at(host).request(), server);
  if (delivered) hosts[host].accept(reply);
  return reply;
}

void Lab::poll_all() {
  for (std::size_t host = 0; host < hosts.size(); ++host) poll(host);
}

void Lab::pass(Seconds time) {
  for (Workstation& host : hosts) host.work(now, time);
  now = later(now, time);
}

void Lab::wait(int minutes) {
  for (int i = 0; i < minutes; ++i) {
    pass(Seconds{60});
    poll_all();
  }
}

void Lab::run_life_cycle() { run_work(daemons::life_cycle_work, later(now, Seconds{1})); }

std::string Lab::allot(std::string_view words) {
  db::Database for_record;
  servers_[0]->runner.save_record(for_record);
  Command command{.arguments = {sibling_program("allot")}, .directory = folder()};
  for (const std::string_view word : split(words, " ")) command.arguments.emplace_back(word);
  return run(command).output;
}

std::vector<Node> Lab::nodes() { return db::load_all_nodes(database()); }

std::set<std::string> Lab::reservations_on(std::size_t host) {
  std::set<std::string> names;
  for (const Node& node : db::load_nodes(database(), {hosts.at(host).id()})) {
    for (const Hold& hold : node.holds) {
      if (hold.covers(now)) names.insert(hold.reservation);
    }
  }
  return names;
}

}  // namespace allot::test
