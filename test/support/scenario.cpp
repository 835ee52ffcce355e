#include "support/scenario.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "config/plan_class_spec.h"
#include "observe/log/decision_log.h"
#include "observe/messages/messages.h"
#include "policy/decide.h"
#include "policy/estimates/learning.h"
#include "policy/versions/catalog.h"
#include "wire/preferences.h"
#include "wire/reply.h"
#include "wire/request.h"

namespace allot::test {
namespace {

SendableResult ordinary(SendableResult job, std::int64_t id, double seconds) {
  job.result = ResultId{id};
  if (job.workunit == WorkunitId{}) job.workunit = WorkunitId{id};
  if (job.app == AppId{}) job.app = first_app;
  job.estimate = {seconds * 1e9};
  job.bound = job.estimate * 10;
  if (job.delay_bound == Seconds{}) job.delay_bound = 7 * one_day;
  return job;
}

policy::Intake report_and_learn(policy::Snapshot& snapshot) {
  if (snapshot.request.reports.empty()) return {};
  policy::ResultsByName results;
  for (const HeldTask& task : snapshot.held) {
    results[task.name] = {.id = task.job.result,
                          .app = task.job.app,
                          .version = task.version,
                          .state = ServerState::in_progress,
                          .host = snapshot.host.id,
                          .sent = task.sent,
                          .estimate = task.job.estimate};
  }
  policy::Intake intake = policy::take_reports(snapshot, results);
  std::ignore = policy::learn(snapshot, {}, intake.receipts);
  return intake;
}

}  // namespace

Reason Decision::stop(std::size_t fill) const {
  const Verdict& verdict = plan.barred ? plan.barred : plan.fills.at(fill).stopped_by;
  if (!verdict) throw std::runtime_error("nothing stopped the fill");
  return verdict->reason;
}

Scenario::Scenario() {
  catalog.platforms = {linux_64, linux_32};
  add_app();
}

App& Scenario::add_app() {
  const AppId id{std::ssize(catalog.apps) + 1};
  const std::string name = fmt::format("app{}", number(id));
  return catalog.apps[id] = {.id = id, .name = name, .title = name};
}

AppVersion& Scenario::add_version(const std::string& plan_class, const std::string& platform,
                                  AppId app) {
  catalog.platforms.insert(platform);
  std::int64_t id = 1;
  for (const auto& [app_id, known] : catalog.apps) id += std::ssize(known.versions);
  return catalog.apps.at(app).versions.emplace_back(AppVersion{.id = VersionId{id},
                                                               .app = app,
                                                               .number = 100,
                                                               .platform = platform,
                                                               .plan_class = plan_class});
}

SendableResult& Scenario::add_jobs(int count, double seconds, const SendableResult& like) {
  const std::size_t first = jobs.size();

  for (int i = 0; i < count; ++i) jobs.push_back(ordinary(like, ++last_id_, seconds));
  return jobs.at(first);
}

void Scenario::measure(VersionId version, double flops, double samples) {
  host_versions[version] = {.pfc = {samples, computer.speed / flops},
                            .seconds_per_flop = {samples, 1 / flops},
                            .consecutive_valid = 1};
}

void Scenario::returned(VersionId version, int count, double elapsed, Sample::State state,
                        double estimated) {
  runtimes[version].updated = noon;
  std::vector<Sample>& samples = runtimes[version].samples;
  for (int i = 0; i < count; ++i) {
    if (samples.size() == Runtime::window) samples.erase(samples.begin());
    samples.push_back({ResultId{++last_id_}, state, Fpops{estimated * 1e9}, Seconds{elapsed}});
  }
}

void Scenario::hold(int count, VersionId version, double seconds) {
  for (int i = 0; i < count; ++i) {
    const SendableResult job = ordinary({}, ++last_id_, seconds);
    held.push_back({job, fmt::format("task{}", last_id_), version, last_contact,
                    later(last_contact, job.delay_bound)});
  }
}

config::Project Scenario::project() const {
  config::Project project;
  project.options = config::read_config(
      fmt::format("<boinc><config><master_url>http://example.org/</master_url><debug_send/>"
                  "<debug_version_select/><max_wus_to_send>0</max_wus_to_send>{}</config></boinc>",
                  config),
      project.faults);
  config::read_config_aux(config_aux, project.options.scheduling, project.faults);
  if (!project.faults.empty()) throw std::runtime_error(project.faults.front().text());
  if (plan_classes) {
    project.plan_classes = config::read_plan_classes(
        "<plan_classes>" + *plan_classes + "</plan_classes>", project.faults);
  }
  return project;
}

Decision Scenario::decide(std::uint64_t seed) const {
  return decide(computer.request(), std::make_shared<const config::Project>(project()), seed);
}

Decision Scenario::decide(std::string_view body,
                          const std::shared_ptr<const config::Project>& files,
                          std::uint64_t seed) const {
  const auto request = std::make_shared<const Request>(wire::read_request(body));
  const auto complete = std::make_shared<Catalog>(catalog);
  policy::complete(*complete, files->plan_classes);
  policy::apply_settings(*complete, files->options.scheduling);

  policy::Snapshot snapshot{
      .request = *request,
      .catalog = *complete,
      .settings = files->options.scheduling,
      .now = noon,
      .user = UserId{7},
      .host = {.id = HostId{9}, .last_contact = last_contact},
      .computing = wire::read_computing_preferences(request->working_preferences.xml, ""),
      .preferences = wire::read_project_preferences(project_preferences, ""),
      .host_versions = host_versions,
      .runtimes = runtimes,
      .votes = votes,
      .held = held,
      .weak_cards = weak_cards};
  RequestContext call{*request, "192.0.2.1", files, seed};
  call.answer = {.status = Status::served, .weak_cards = weak_cards, .catalog = complete};
  call.answer.intake = report_and_learn(snapshot);
  Reply& reply = call.answer.reply;
  for (const Report& report : request->reports) reply.acknowledged.push_back(report.name);
  reply.account = Account{.host = snapshot.host};
  reply.plan = policy::decide(snapshot, {queues_of(jobs), {}, {}}, policy::Rng(seed));
  for (const Task& task : reply.plan.tasks) {
    reply.texts.push_back({fmt::format("task{}", number(task.job.result)),
                           fmt::format("job{}", number(task.job.workunit))});
  }

  observe::add_messages(call);
  LogBlock log;
  observe::log_decision(call, log);
  return {request, complete, reply.plan, fleet::Reply(wire::write_reply(reply, request.get())),
          log.text()};
}

std::string plan_class(const std::string& name, const std::string& elements) {
  return fmt::format("<plan_class>\n<name>{}</name>\n{}\n</plan_class>\n", name, elements);
}

}  // namespace allot::test
