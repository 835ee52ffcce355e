#include "wire/reply.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "base/xml_writer.h"
#include "wire/work.h"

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
void write_message(xml::Writer& out, const Message& message, int client) {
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

void write_user(xml::Writer& out, const Account& account) {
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

void write_host(xml::Writer& out, const Account& account) {
  const HostRecord& host = account.host;
  // A client that is given an id makes up a new cross-project id, even if the id is its own.
  if (account.new_host_id) out.field("hostid", number(host.id));
  out.field("host_total_credit", host.credit.total);
  out.field("host_expavg_credit", host.credit.average);
  out.field("host_venue", host.venue);
  out.field("host_create_time", number(host.created));
}

void write_resources_without_apps(xml::Writer& out, const Plan& plan, const Request& request) {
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

void write_block(xml::Writer& out, std::string_view name, std::string_view text) {
  if (text.empty()) return;
  out.open(name);
  out.raw(text);
  out.close(name);
}

void write_switches(xml::Writer& out, const Switches& switches) {
  out.flag("non_cpu_intensive", switches.non_cpu_intensive);
  out.flag("strict_memory_bound", switches.strict_memory_bound);
  out.flag("verify_files_on_app_start", switches.verify_files_on_app_start);
  if (!switches.symbol_store.empty()) out.field("symstore", switches.symbol_store);
}

void write_about_task(xml::Writer& out, std::string_view element, const std::string& task) {
  out.open(element);
  out.field("name", task);
  out.close(element);
}

void write_session(xml::Writer& out, const Reply& reply, const Account& account,
                   const Request& request) {
  out.flag("dont_use_dcf", reply.plan.dont_use_dcf);
  out.flag("send_full_workload", reply.plan.ask_for_workload);
  if (reply.next_contact > Seconds{}) out.field("next_rpc_delay", reply.next_contact.count());
  write_user(out, account);
  write_host(out, account);
  for (const std::string& name : reply.acknowledged) write_about_task(out, "result_ack", name);
  for (const Abort& abort : reply.aborts) {
    write_about_task(out, abort.if_not_started ? "result_abort_if_not_started" : "result_abort",
                     abort.task);
  }
  out.flag("message_ack", reply.trickles_stored);
  write_work(out, reply, request.host);
  write_block(out, "code_sign_key", reply.code_sign_key);
  write_block(out, "code_sign_key_signature", reply.code_sign_key_signature);
  write_resources_without_apps(out, reply.plan, request);
  write_switches(out, reply.switches);
  if (reply.ask_for_time_stats) out.field("send_time_stats_log", 1);
  for (const std::string& file : reply.released_files) out.field("delete_file_info", file);
  for (const std::string& document : reply.documents) out.raw(document);
}

}  // namespace

std::string write_reply(const Reply& reply, const Request* request) {
  xml::Writer out;
  out.open("scheduler_reply");
  out.field("scheduler_version", protocol_version);
  if (!reply.master_url.empty()) out.field("master_url", reply.master_url);
  if (!reply.project_name.empty()) out.field("project_name", reply.project_name);
  if (reply.delay > Seconds{}) out.field("request_delay", reply.delay.count());
  for (const Message& message : reply.messages) {
    write_message(out, message, request != nullptr ? request->client_version : 0);
  }
  if (reply.switches.ended) out.field("ended", 1);
  out.flag("project_is_down", reply.project_down);
  if (reply.account && request != nullptr) write_session(out, reply, *reply.account, *request);
  out.close("scheduler_reply");
  return std::move(out).take();
}

}  // namespace allot::wire
