#include "wire/work.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace allot::wire {
namespace {

// Stored documents are fragments: <file_info> elements, then the `name` element that uses them.
// This writes one, and leaves the inside of that element to `add`, which is given the stored one.
void splice(xml::Writer& out, std::string_view stored, std::string_view name, const auto& add) {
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

std::string with_mirrors(std::string_view stored, const Mirrors& mirrors) {
  if (mirrors.urls.empty()) return std::string(stored);
  std::string result;
  for (;;) {
    const auto start = std::min(stored.find("<url>"), stored.find("<download_url>"));
    const auto end = stored.find('>', stored.find("</", start));
    if (end == std::string_view::npos) return result += stored;
    const std::string_view element = stored.substr(start, end + 1 - start);
    result += stored.substr(0, start);
    stored.remove_prefix(end + 1);
    if (!contains(element, mirrors.prefix)) {
      result += element;
      continue;
    }
    const std::string_view tag = element.substr(0, element.find('>') + 1);
    for (const std::string& url : mirrors.urls) {
      if (&url != mirrors.urls.data()) result += "\n    ";
      result += fmt::format("{}{}{}", tag, xml::escape(url), after(element, mirrors.prefix));
    }
  }
}

void write_usage(xml::Writer& out, const Candidate& candidate, const Host& host) {
  const Usage& usage = candidate.usage;
  out.field("avg_ncpus", usage.cpus.value);
  out.field("flops", candidate.speed.expected.value);
  if (!usage.command_line.empty()) out.field("cmdline", usage.command_line);
  if (const Gpu* gpu = gpu_of(host, usage.resource)) {
    out.open("coproc");
    out.field("type", gpu->type);
    out.field("count", usage.gpus.value);
    out.close("coproc");
  }
}

void write_app(xml::Writer& out, const App& app) {
  out.open("app");
  out.field("name", app.name);
  out.field("user_friendly_name", app.title);
  out.field("non_cpu_intensive", app.non_cpu_intensive);
  out.field("fraction_done_exact", app.fraction_done_exact);
  out.close("app");
}

void write_version(xml::Writer& out, const Candidate& candidate, const Host& host,
                   const Mirrors& mirrors) {
  const Usage& usage = candidate.usage;
  splice(out, with_mirrors(candidate.version->xml, mirrors), "app_version",
         [&](std::string_view stored) {
           if (!contains(stored, "<app_name>")) out.field("app_name", candidate.app->name);
           if (!contains(stored, "<version_num>")) out.field("version_num", candidate.number());
           out.raw(stored);
           out.field("platform", candidate.platform());
           if (const std::string name = candidate.class_for_client(); !name.empty())
             out.field("plan_class", name);
           write_usage(out, candidate, host);
           if (usage.gpu_memory.value > 0) out.field("gpu_ram", usage.gpu_memory.value);
         });
}

void write_task(xml::Writer& out, const Task& task, const Candidate& candidate, const JobText& text,
                const Host& host, const Mirrors& mirrors) {
  if (candidate.variant != nullptr)
    out.raw(with_mirrors(trim(candidate.variant->file_infos), mirrors));
  splice(out, with_mirrors(text.workunit_xml, mirrors), "workunit", [&](std::string_view stored) {
    out.field("name", text.workunit_name);
    out.field("app_name", candidate.app->name);
    out.field("rsc_fpops_est", task.estimate.value);
    out.field("rsc_fpops_bound", task.bound.value);
    out.field("rsc_memory_bound", task.memory.value);
    out.field("rsc_disk_bound", task.job.disk.value);
    if (!text.keywords.empty()) out.field("job_keyword_ids", text.keywords);
    out.raw(stored);
    if (candidate.variant == nullptr) return;
    write_usage(out, candidate, host);
    out.raw(trim(candidate.variant->file_refs));
  });
  splice(out, text.result_xml, "result", [&](std::string_view stored) {
    out.field("name", text.result_name);
    out.field("wu_name", text.workunit_name);
    out.field("report_deadline", number(task.steering_deadline.value_or(task.deadline)));
    out.field("platform", candidate.platform());
    out.field("version_num", candidate.number());
    out.field("plan_class", candidate.class_for_client());
    if (task.job.rules.needs_wrapper) {
      // A failed program leaves no outputs. The wrapper and the validator see to it that no other
      // one does.
      out.raw(replace_all(stored, "</file_ref>", "<optional/>\n</file_ref>"));
    } else {
      out.raw(stored);
    }
  });
}

}  // namespace

void write_work(xml::Writer& out, const Reply& reply, const Host& host) {
  const Plan& plan = reply.plan;
  std::set<const App*> apps;
  std::set<std::size_t> versions;
  for (const Task& task : plan.tasks) {
    const Candidate& candidate = plan.candidates[task.candidate];
    if (candidate.version == nullptr) continue;  // An anonymous host has its own.
    if (apps.insert(candidate.app).second) write_app(out, *candidate.app);
    const std::size_t version = candidate.variant != nullptr ? candidate.wrapper : task.candidate;
    if (versions.insert(version).second)
      write_version(out, plan.candidates[version], host, reply.mirrors);
  }
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    write_task(out, plan.tasks[i], plan.candidates[plan.tasks[i].candidate], reply.texts.at(i),
               host, reply.mirrors);
  }

  // For a task that it has, the client takes nothing from this but the deadline.
  for (const SteeringDeadline& steering : plan.steering) {
    out.open("result");
    out.field("name", steering.task);
    out.field("report_deadline", number(steering.deadline));
    out.close("result");
  }
}

}  // namespace allot::wire
