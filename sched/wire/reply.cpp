#include "wire/reply.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "wire/writer.h"

namespace allot::wire {
namespace {

// The stock release whose protocol this is. Clients compare it before they trust some elements.
constexpr int protocol_version = 803;

// A notice is shown as HTML, and an event-log line ends at its first '<'. So the text is escaped
// once for that, and again for the reply.
std::string escape_message(std::string_view text, int client) {
  if (client <= client_version(6, 11, 0)) return xml::escape(text);
  return xml::escape(replace_all(replace_all(text, "<", "&lt;"), ">", "&gt;"));
}

// A message that overflows the client's buffer would be dropped, so a long one goes in parts.
void write_message(Writer& out, const Message& message, int client) {
  const std::size_t room = client < client_version(6, 13, 1) ? 210 : 1000;
  std::string_view priority = client <= client_version(6, 11, 0) ? "high" : "notice";
  if (!message.notice) priority = "low";
  std::string part;
  const auto flush = [&] {
    out.raw(fmt::format(R"(<message priority="{}">{}</message>)", priority, part));
    part.clear();
  };
  for (const std::string_view word : split(message.text, " ")) {
    std::string escaped = escape_message(word, client);
    if (escaped.size() >= room) escaped = escape_message(head(word, room / 8), client);
    if (part.size() + 1 + escaped.size() > room) flush();
    if (!part.empty()) part += ' ';
    part += escaped;
  }
  flush();
}

void write_user(Writer& out, const Account& account) {
  const UserRecord& user = account.user;
  out.field("userid", number(user.id));
  out.field("user_name", user.name);
  out.field("user_total_credit", user.credit.total);
  out.field("user_expavg_credit", user.credit.average);
  out.field("user_create_time", number(user.created));
  out.field("email_hash", md5_hex(user.email));
  if (!user.cross_project_id.empty()) {
    out.field("cross_project_id", user.cross_project_id);
    out.field("external_cpid", md5_hex(user.cross_project_id + user.email));
  }
  if (account.send_computing_preferences) out.raw(user.computing_preferences);
  out.raw(user.project_preferences);
  if (user.team_id != 0) out.field("teamid", user.team_id);
  out.field("team_name", user.team_name);
}

void write_host(Writer& out, const Account& account) {
  const HostRecord& host = account.host;
  // A client that is given an id makes up a new cross-project id, even if the id is its own.
  if (account.new_host_id) out.field("hostid", number(host.id));
  out.field("host_total_credit", host.credit.total);
  out.field("host_expavg_credit", host.credit.average);
  out.field("host_venue", host.venue);
  out.field("host_create_time", number(host.created));
}

// Stored documents are fragments: <file_info> elements, then the `name` element that uses them.
// This writes one, and leaves the inside of that element to `add`, which is given the stored one.
void splice(Writer& out, std::string_view stored, std::string_view name, const auto& add) {
  const std::string opening = fmt::format("<{}>", name);
  const auto start = std::min(stored.find(opening), stored.size());
  std::string_view content = after(stored, opening);
  std::string_view rest;
  if (const auto end = content.rfind(fmt::format("</{}>", name)); end != std::string_view::npos) {
    rest = content.substr(end + name.size() + 3);
    content = content.substr(0, end);
  }
  out.raw(trim(stored.substr(0, start)));
  out.open(name);
  add(trim(content));
  out.close(name);
  out.raw(trim(rest));
}

void write_app(Writer& out, const App& app) {
  out.open("app");
  out.field("name", app.name);
  out.field("user_friendly_name", app.title);
  out.field("non_cpu_intensive", app.non_cpu_intensive);
  out.field("fraction_done_exact", app.fraction_done_exact);
  out.close("app");
}

void write_version(Writer& out, const Candidate& candidate, const Host& host) {
  const Usage& usage = candidate.usage;
  splice(out, candidate.version->xml, "app_version", [&](std::string_view stored) {
    if (!contains(stored, "<app_name>")) out.field("app_name", candidate.app->name);
    if (!contains(stored, "<version_num>")) out.field("version_num", candidate.number());
    out.raw(stored);
    out.field("platform", candidate.platform());
    if (!candidate.plan_class().empty()) out.field("plan_class", candidate.plan_class());
    out.field("avg_ncpus", usage.cpus.value);
    out.field("flops", candidate.speed.expected.value);
    if (!usage.command_line.empty()) out.field("cmdline", usage.command_line);
    if (const Gpu* gpu = gpu_of(host, usage.resource)) {
      out.open("coproc");
      out.field("type", gpu->type);
      out.field("count", usage.gpus.value);
      out.close("coproc");
    }
    if (usage.gpu_memory.value > 0) out.field("gpu_ram", usage.gpu_memory.value);
  });
}

void write_task(Writer& out, const Task& task, const Candidate& candidate, const JobText& text) {
  splice(out, text.workunit_xml, "workunit", [&](std::string_view stored) {
    out.field("name", text.workunit_name);
    out.field("app_name", candidate.app->name);
    out.field("rsc_fpops_est", task.estimate.value);
    out.field("rsc_fpops_bound", task.bound.value);
    out.field("rsc_memory_bound", task.memory.value);
    out.field("rsc_disk_bound", task.job.disk.value);
    out.raw(stored);
  });
  splice(out, text.result_xml, "result", [&](std::string_view stored) {
    out.field("name", text.result_name);
    out.field("wu_name", text.workunit_name);
    out.field("report_deadline", number(task.deadline));
    out.field("platform", candidate.platform());
    out.field("version_num", candidate.number());
    out.field("plan_class", candidate.plan_class());
    out.raw(stored);
  });
}

void write_work(Writer& out, const Reply& reply, const Host& host) {
  const Plan& plan = reply.plan;
  std::set<const App*> apps;
  std::set<std::size_t> versions;
  for (const Task& task : plan.tasks) {
    const Candidate& candidate = plan.candidates[task.candidate];
    if (candidate.version == nullptr) continue;  // An anonymous host has its own.
    if (apps.insert(candidate.app).second) write_app(out, *candidate.app);
    if (versions.insert(task.candidate).second) write_version(out, candidate, host);
  }
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    write_task(out, plan.tasks[i], plan.candidates[plan.tasks[i].candidate], reply.texts.at(i));
  }
}

void write_resources_without_apps(Writer& out, const Plan& plan, const Request& request) {
  std::set<Processor> processors;
  for (const Resource resource : plan.without_apps) {
    const Gpu* gpu = gpu_of(request.host, resource);
    out.field("no_rsc_apps", gpu != nullptr ? gpu->type : "CPU");
    processors.insert(processor_of(request.host, resource));
  }
  if (request.client_version >= client_version(7, 0, 40)) return;
  out.field("no_cpu_apps", processors.contains(Processor::cpu));
  out.field("no_cuda_apps", processors.contains(Processor::nvidia));
  out.field("no_ati_apps", processors.contains(Processor::amd));
}

void write_block(Writer& out, std::string_view name, std::string_view text) {
  if (text.empty()) return;
  out.open(name);
  out.raw(text);
  out.close(name);
}

void write_session(Writer& out, const Reply& reply, const Account& account,
                   const Request& request) {
  out.flag("dont_use_dcf", reply.plan.dont_use_dcf);
  out.flag("send_full_workload", reply.plan.ask_for_workload);
  if (reply.next_contact > Seconds{}) out.field("next_rpc_delay", reply.next_contact.count());
  write_user(out, account);
  write_host(out, account);
  for (const std::string& name : reply.acknowledged) {
    out.open("result_ack");
    out.field("name", name);
    out.close("result_ack");
  }
  out.flag("message_ack", reply.trickles_stored);
  write_work(out, reply, request.host);
  write_block(out, "code_sign_key", reply.code_sign_key);
  write_block(out, "code_sign_key_signature", reply.code_sign_key_signature);
  write_resources_without_apps(out, reply.plan, request);
}

}  // namespace

std::string write_reply(const Reply& reply, const Request* request) {
  Writer out;
  out.open("scheduler_reply");
  out.field("scheduler_version", protocol_version);
  if (!reply.master_url.empty()) out.field("master_url", reply.master_url);
  if (!reply.project_name.empty()) out.field("project_name", reply.project_name);
  if (reply.delay > Seconds{}) out.field("request_delay", reply.delay.count());
  for (const Message& message : reply.messages) {
    write_message(out, message, request != nullptr ? request->client_version : 0);
  }
  out.flag("project_is_down", reply.project_down);
  if (reply.account && request != nullptr) write_session(out, reply, *reply.account, *request);
  out.close("scheduler_reply");
  return std::move(out).take();
}

}  // namespace allot::wire
