#include "inquiry/saved_reply.h"

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "base/xml.h"

namespace allot::inquiry {
namespace {

double figure(const xml::Element& element) {
  return std::clamp(element.number().value_or(0), 0.0, 1e30);
}

std::int64_t whole_figure(const xml::Element& element) {
  return static_cast<std::int64_t>(std::min(figure(element), 4e9));
}

// A job's own speed comes first, then its version's, then the one that the host declared.
double speed_in_reply(const SavedTask& task, const xml::Element& job, const xml::Element& reply,
                      const Request& request) {
  if (job["flops"]) return figure(job["flops"]);
  for (const xml::Element& version : reply.children("app_version")) {
    if (version["app_name"].text() == task.app &&
        whole_figure(version["version_num"]) == task.version &&
        version["platform"].text() == task.platform &&
        version["plan_class"].text() == task.plan_class) {
      return figure(version["flops"]);
    }
  }
  for (const DeclaredVersion& version : request.versions) {
    if (version.app == task.app && version.number == task.version &&
        version.plan_class == task.plan_class)
      return version.speed.value;
  }
  return 0;
}

}  // namespace

SavedReply read_saved_reply(std::string_view text, const Request& request) {
  static constexpr auto unread = std::to_array<std::string_view>(
      {"message", "gui_urls", "rss_feeds", "project_preferences", "global_preferences",
       "command_line", "cmdline", "trickle_down"});
  const xml::Document document(text.substr(std::min(text.size(), text.find("<scheduler_reply"))),
                               {.opaque = unread});
  const xml::Element reply = document.top()["scheduler_reply"];
  if (document.error() || !reply) throw std::runtime_error("the saved reply is not whole");

  std::map<std::string, xml::Element> jobs;
  for (const xml::Element& job : reply.children("workunit")) jobs.emplace(job["name"].text(), job);

  SavedReply saved{UserId{whole_figure(reply["userid"])}, HostId{whole_figure(reply["hostid"])}};
  for (const xml::Element& result : reply.children("result")) {
    const xml::Element job = jobs[result["wu_name"].text()];
    SavedTask task{
        .name = result["name"].text(),
        .app = job["app_name"].text(),
        .version = static_cast<int>(std::min(figure(result["version_num"]), 1e9)),
        .platform = result["platform"].text(),
        .plan_class = result["plan_class"].text(),
        .job = {.estimate = {figure(job["rsc_fpops_est"])},
                .bound = {figure(job["rsc_fpops_bound"])},
                .memory = {figure(job["rsc_memory_bound"])},
                .disk = {figure(job["rsc_disk_bound"])},
                .container = job["buda_app_name"].text()},
        .deadline = TimePoint{std::chrono::seconds{whole_figure(result["report_deadline"])}}};
    if (task.job.estimate.value == 0) task.job.estimate = SendableResult{}.estimate;
    if (const Flops speed{speed_in_reply(task, job, reply, request)}; speed.value > 0)
      task.duration = task.job.estimate / speed;
    saved.tasks.push_back(std::move(task));
  }
  return saved;
}

}  // namespace allot::inquiry
