#include "rpc/hosts/extras.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "base/digest.h"
#include "project/files/disk.h"
#include "rpc/hosts/links.h"

namespace allot::rpc {
namespace {

// The nearest time zone first. Hosts are spread over the mirrors of one zone as the stock scheduler
// spreads them.
Mirrors mirrors_for(const config::Project& project, int utc_offset, HostId host) {
  const config::Options& options = project.options;
  if (options.mirrored_url.empty()) return {};
  std::vector<config::DownloadServer> servers = project.aux.download_servers;
  std::ranges::sort(servers, {}, [&](const config::DownloadServer& server) {
    constexpr std::int64_t day = 86400;
    const std::int64_t apart = std::abs(std::int64_t{utc_offset} - server.utc_offset) % day;
    return std::pair(std::min(apart, day - apart),
                     md5_hex(fmt::format("{}{}", server.url, number(host))).substr(1));
  });
  Mirrors mirrors{options.mirrored_url};
  for (config::DownloadServer& server : servers) {
    mirrors.urls.push_back(std::move(server.url));
    if (std::ssize(mirrors.urls) == options.most_mirrors) break;
  }
  return mirrors;
}

void collect_time_stats(RequestContext& call, HostId host) {
  const fs::path path = call.project->directory /
                        fmt::format("time_stats_log/{}/{}", number(host) % 1000, number(host));
  try {
    if (fs::exists(path) || !project::has_room(*call.project, path, 0, project::Writer::adding))
      return;
    if (call.request.time_stats_log) write_file(path, *call.request.time_stats_log);
    call.answer.reply.ask_for_time_stats = !call.request.time_stats_log;
  } catch (const std::system_error& error) {
    call.answer.warnings.emplace_back(error.what());
  }
}

}  // namespace

void add_extras(RequestContext& call) {
  Reply& reply = call.answer.reply;
  if (!reply.account) return;
  const config::Project& project = *call.project;
  const Account& account = *reply.account;
  reply.switches = project.options.switches;

  if (!reply.plan.tasks.empty())
    reply.mirrors = mirrors_for(project, call.request.host.timezone, account.host.id);
  if (!project.aux.gui_urls.empty())
    reply.documents.push_back(personal_links(project, account, call.answer.weak_key));
  if (!project.aux.project_files.empty()) reply.documents.push_back(project.aux.project_files);
  if (project.options.collect_time_stats) collect_time_stats(call, account.host.id);
}

}  // namespace allot::rpc
