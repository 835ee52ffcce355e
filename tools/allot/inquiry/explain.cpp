#include <algorithm>
#include <stdexcept>
#include <thread>

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "cli/output.h"
#include "db/reports/inspection.h"
#include "diagnose/hosts.h"
#include "diagnose/trials/trial.h"
#include "inquiry/commands.h"
#include "inquiry/shadow.h"
#include "inquiry/table.h"
#include "observe/log/decision_log.h"
#include "observe/log/lines.h"
#include "observe/messages/wording.h"
#include "observe/names.h"
#include "wire/request.h"

namespace allot::inquiry {
namespace {

// An explanation in both of its forms.
struct Explanation {
  cli::Json json = cli::Json::object();
  std::string text;

  void add_line(const std::string& line) { text += printable(line) + '\n'; }
};

std::string verdict_on(const Plan& plan, std::size_t index) {
  const Candidate& candidate = plan.candidates[index];
  std::string verdict = "not selected";
  if (std::ranges::count(plan.choices, index, &Choice::winner) > 0) {
    verdict = "best";
  } else if (const auto task = std::ranges::find(plan.tasks, index, &Task::candidate);
             task != plan.tasks.end()) {
    verdict = task->trial ? "tried, to measure it" : "resent";
  }
  return candidate.failing || candidate.weak_card ? verdict + "; failing on this host" : verdict;
}

void add_versions(const RequestContext& call, Explanation& out) {
  const Plan& plan = call.answer.reply.plan;
  Table table(
      {"Version", "App", "Build", "GFLOPS", "Ranked as", "From", "Samples", "Factor", "Verdict"});
  cli::Json& list = out.json["versions"] = cli::Json::array();
  for (std::size_t i = 0; i < plan.candidates.size(); ++i) {
    const Candidate& it = plan.candidates[i];
    Table::Row row{observe::version_label(it), it.app->name,
                   observe::build_name(it.number(), it.platform(), it.class_for_client())};
    cli::Json json{{"id", number(it.id)},
                   {"app", it.app->name},
                   {"number", it.number()},
                   {"platform", it.platform()},
                   {"plan_class", it.class_for_client()}};
    if (it.refusal) {
      row.push_back("unusable: " + observe::describe(*it.refusal));
      json.update({{"verdict", "unusable"},
                   {"reason", observe::name_of(it.refusal->reason)},
                   {"message", observe::describe(*it.refusal)}});
    } else {
      const std::string source(observe::source_name(it.speed.source));
      row.insert(row.end(),
                 {fmt::format("{:.2f}", it.speed.expected.value / 1e9),
                  fmt::format("{:.2f}", it.merit().value / 1e9), source, std::to_string(it.samples),
                  fmt::format("{:.3f}", it.factor), verdict_on(plan, i)});
      json.update({{"verdict", verdict_on(plan, i)},
                   {"resource", observe::resource_name(call.request.host, it.usage.resource)},
                   {"flops", it.speed.expected.value},
                   {"ranked_flops", it.merit().value},
                   {"source", source},
                   {"samples", it.samples},
                   {"factor", it.factor}});
    }
    table.add(std::move(row));
    list.push_back(std::move(json));
  }
  for (const auto& [app, version] : observe::unassessed_versions(call.request, call.answer)) {
    const std::string why(observe::why_not_assessed(*version, call.request));
    table.add({fmt::format("AV#{}", number(version->id)), app->name,
               observe::build_name(version->number, version->platform, version->plan_class),
               "not assessed: " + why});
    list.push_back({{"id", number(version->id)},
                    {"app", app->name},
                    {"number", version->number},
                    {"platform", version->platform},
                    {"plan_class", version->plan_class},
                    {"verdict", "not assessed"},
                    {"message", why}});
  }
  out.text += table.text("Versions");
}

void add_tasks(const RequestContext& call, Explanation& out) {
  const Reply& reply = call.answer.reply;
  Table table({"Task", "Version", "Uses", "Computing", "On the clock", "Due in"});
  cli::Json& list = out.json["tasks"] = cli::Json::array();
  for (std::size_t i = 0; i < reply.plan.tasks.size(); ++i) {
    const Task& task = reply.plan.tasks[i];
    const Candidate& version = reply.plan.candidates[task.candidate];
    const std::string name = task.assigned
                                 ? fmt::format("a copy of job {}", number(task.job.workunit))
                                 : reply.texts[i].result_name;
    const Seconds due = task.deadline - call.answer.time;
    table.add({name + (task.resent ? " (resent)" : ""), observe::version_label(version),
               fmt::format("{:g} {}", version.usage.instances().value,
                           observe::resource_name(call.request.host, version.usage.resource)),
               fmt::format("{:.0f} s", task.unscaled.count()),
               fmt::format("{:.0f} s", task.duration.count()), short_time(due)});
    list.push_back({{"name", name},
                    {"version", number(version.id)},
                    {"resent", task.resent},
                    {"computing_seconds", task.unscaled.count()},
                    {"seconds", task.duration.count()},
                    {"due_in_seconds", due.count()}});
  }
  out.text += table.text("Tasks");
}

void add_fills(const RequestContext& call, Explanation& out) {
  Table asked({"Resource", "Seconds", "Idle", "Ending"});
  Table refused({"Resource", "App", "Times", "Reason"});
  cli::Json fills = cli::Json::array();
  cli::Json refusals = cli::Json::array();
  for (const Fill& fill : call.answer.reply.plan.fills) {
    const std::string resource = observe::resource_name(call.request.host, fill.resource);
    const Demand& demand = call.request.demands[fill.resource];
    const double missing = std::max(0.0, fill.left.seconds.value);
    asked.add({resource, fmt::format("{:.0f}", demand.seconds.value),
               fmt::format("{:g}", demand.instances.value),
               fill.stopped_by
                   ? fmt::format("{:.0f} s short: {}", missing, observe::describe(*fill.stopped_by))
                   : "met"});
    fills.push_back(
        {{"resource", resource},
         {"seconds", demand.seconds.value},
         {"instances", demand.instances.value},
         {"seconds_short", missing},
         {"stopped_by", fill.stopped_by ? observe::name_of(fill.stopped_by->reason) : ""}});
    for (const auto& [app, refusal, count] : fill.skips) {
      refused.add({resource, app->name, std::to_string(count), observe::describe(refusal)});
      refusals.push_back({{"resource", resource},
                          {"app", app->name},
                          {"count", count},
                          {"reason", observe::name_of(refusal.reason)},
                          {"message", observe::describe(refusal)}});
    }
  }
  out.json["requests"] = fills;
  out.json["refusals"] = refusals;
  out.text += refused.text("Passed over") + asked.text("Asked for");
}

void add_lines(const char* key, std::string_view title, const std::vector<std::string>& lines,
               Explanation& out) {
  out.json[key] = lines;
  if (!lines.empty()) out.text += fmt::format("\n{}\n", title);
  for (const std::string& line : lines) out.add_line("  " + line);
}

void add_decision(const diagnose::Trial& trial, bool with_log, Explanation& out) {
  const RequestContext& call = trial.call();
  const Reply& reply = call.answer.reply;
  add_versions(call, out);
  add_tasks(call, out);
  add_fills(call, out);
  std::vector<std::string> messages;
  messages.reserve(reply.messages.size());
  for (const Message& message : reply.messages) messages.push_back(message.text);
  add_lines("messages", "The volunteer is told", messages, out);
  if (!with_log) return;
  LogBlock log;
  observe::log_decision(call, log);
  add_lines("log", "Log", log.lines(), out);
}

void add_caller(const diagnose::Trial& trial, Explanation& out) {
  const RequestContext& call = trial.call();
  const auto& account = call.answer.reply.account;
  if (call.answer.status == Status::unknown_key)
    out.add_line(
        "No account has the request's key. With --user ID or --user EMAIL, that user stands in.");
  if (!account) return;
  const Host& host = call.request.host;
  const auto id = number(account->host.id);
  out.json.update({{"host", id}, {"user", number(account->user.id)}});
  out.add_line(fmt::format(
      "{} \"{}\" of user {}: BOINC {} on {}", id != 0 ? fmt::format("Host {}", id) : "The new host",
      host.name, number(account->user.id), observe::three_part_version(call.request.client_version),
      call.request.platforms.front()));
  out.add_line(fmt::format("It computes {} of the time. Its DCF is {:g}{}.",
                           percentage(host.uptime.on * host.uptime.active, 1), call.request.dcf,
                           call.answer.reply.plan.dont_use_dcf ? ", and is not applied" : ""));
  if (trial.has_invented_demand())
    out.add_line("That request asked for no work, so its processors are taken to be idle.");
}

UserId user_named(db::Connection& connection, const std::string& user) {
  if (user.empty()) return {};
  const std::optional<double> id = to_number(user);
  return id ? UserId{std::llround(*id)} : cli::account_of(connection, user).id;
}

// `Source` is a request's text, or a kept one.
template <class Source>
void explain_request(cli::Session& session, const Source& source, const Question& question,
                     Explanation& out) {
  const rpc::DryRun dry_run{.user = user_named(session.connection, question.user)};
  if (question.with_log) session.project.options.log.level = 4;
  const diagnose::Trial trial(session.connection, source,
                              diagnose::Changes(question.changes, session.project), question.seed,
                              dry_run);
  add_caller(trial, out);
  out.json.update(
      {{"sent", trial.call().answer.reply.plan.tasks.size()}, {"reason", trial.reason()}});
  out.text += '\n';
  if (question.changes.empty()) {
    out.add_line("It would get " + trial.outcome());
  } else {
    const diagnose::Trial before(session.connection, source, diagnose::Changes({}, session.project),
                                 question.seed, dry_run);
    out.add_line("As things are, it would get " + before.outcome());
    out.add_line(fmt::format("With {}, it would get {}", fmt::join(question.changes, " and "),
                             trial.outcome()));
    out.json["unchanged"] = {{"sent", before.call().answer.reply.plan.tasks.size()},
                             {"reason", before.reason()}};
  }
  add_decision(trial, question.with_log, out);
}

// A server writes its record within about a second of the reply.
std::vector<db::PastContact> settled_contacts(db::Connection& connection,
                                              const db::HostProfile& host) {
  const TimePoint timeout = later(std::min(host.last_contact, current_time()), Seconds{3});
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    std::vector<db::PastContact> contacts = db::past_contacts(connection, host.id);
    const bool complete = !contacts.empty() && contacts.front().time >= host.last_contact;
    if (complete || current_time() >= timeout) return contacts;
  }
}

void add_contacts(const std::vector<db::PastContact>& contacts, Explanation& out) {
  Table table({"Time", "Request", "Reported", "Failed", "Sent", "Why none"});
  cli::Json& list = out.json["contacts"] = cli::Json::array();
  for (const db::PastContact& it : contacts) {
    table.add({utc_time(it.time), it.request_id, std::to_string(it.reported),
               it.failed == 0 ? "0" : fmt::format("{} (exit status {})", it.failed, it.exit_status),
               std::to_string(it.sent), it.asked || it.sent > 0 ? it.message : "asked for none"});
    list.push_back({{"time", number(it.time)},
                    {"request", it.request_id},
                    {"asked", it.asked},
                    {"reported", it.reported},
                    {"failed", it.failed},
                    {"sent", it.sent},
                    {"reason", it.reason},
                    {"message", it.message},
                    {"log", it.story}});
  }
  out.text += table.text("Last contacts");
}

// Returns false if nothing is on record.
bool explain_host(cli::Session& session, const db::HostProfile& host, const Question& question,
                  Explanation& out) {
  const auto contacts = settled_contacts(session.connection, host);
  const auto kept = db::kept_request(session.connection, host.id);
  if (db::hosts_with_stale_keys(session.connection, host.last_contact).contains(host.id)) {
    out.add_line(
        fmt::format("Host {} \"{}\" of user {}", number(host.id), host.name, number(host.user)));
    out.add_line("It would get no work, because its account key is refused. It is told: " +
                 contacts.at(0).message);
    out.json.update({{"host", number(host.id)},
                     {"user", number(host.user)},
                     {"sent", 0},
                     {"reason", "unknown_key"}});
  } else if (kept) {
    out.add_line("Its request of " + utc_time(kept->time) + ", decided as of now.");
    out.json["request_time"] = number(kept->time);
    explain_request(session, *kept, question, out);
  } else if (!contacts.empty()) {
    out.add_line("None of its requests is kept, so none can be decided again.");
  }
  if (diagnose::is_past_its_time(session.project, host.id, host.last_contact)) {
    out.add_line(fmt::format("It is long past its time to call: it was last served {} ago.",
                             short_time(current_time() - host.last_contact)));
  }
  add_contacts(contacts, out);
  return kept || !contacts.empty();
}

void explain_host(cli::Session& session, const Question& question, Explanation& out) {
  const auto host = db::host_profile(session.connection, HostId{question.host});
  if (!host) throw std::runtime_error(fmt::format("there is no host {}", question.host));
  if (!explain_host(session, *host, question, out)) {
    throw std::runtime_error(
        fmt::format("nothing is on record for host {}{}; explain its sched_request file instead",
                    question.host, host->banned ? ", which is banned" : ""));
  }
}

void explain_user(cli::Session& session, const Question& question, Explanation& out) {
  const UserId user = user_named(session.connection, question.user);
  out.json = {{"user", number(user)}, {"hosts", cli::Json::array()}};
  for (const db::HostLine& line :
       db::find_hosts(session.connection, {.user = user, .most = 1'000'000})) {
    const auto host = db::host_profile(session.connection, line.id);
    Explanation one{{{"host", number(line.id)}, {"name", line.name}}};
    one.add_line(fmt::format("==> Host {}, {}", number(line.id), line.name));
    if (!host || !explain_host(session, *host, question, one))
      one.add_line("Nothing is on record for it.");
    out.json["hosts"].push_back(std::move(one.json));
    out.text += (out.text.empty() ? "" : "\n") + one.text;
  }
  if (out.text.empty()) out.add_line("No computer of that account has ever been served.");
}

}  // namespace

void explain(const cli::Context& context, const Question& question) {
  if (fs::is_directory(question.request)) {
    if (!question.changes.empty())
      throw std::runtime_error("a changed value can be tried on one request, not on a folder");
    compare_folder(context, question.request, question.seed);
    return;
  }
  if (!question.job.empty()) {
    explain_job(context, question);
    return;
  }
  cli::Session session(context);
  Explanation out;
  try {
    if (question.host != 0) {
      explain_host(session, question, out);
    } else if (question.request.empty()) {
      explain_user(session, question, out);
    } else {
      explain_request(session, read_file(question.request), question, out);
    }
  } catch (const wire::BadRequest& error) {
    throw std::runtime_error(fmt::format(
        "cannot read {}: {}",
        question.request.empty() ? "the kept request" : question.request.string(), error.what()));
  }
  out.text.pop_back();
  cli::print(context, out.json, out.text);
}

}  // namespace allot::inquiry
