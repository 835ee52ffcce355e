#include "batches/explanation.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "batches/commands.h"
#include "batches/overview.h"

namespace allot::batches {

std::string text_of(const Json& groups) {
  std::vector<std::string> lines;
  for (const Json& group : groups) {
    const std::int64_t jobs = count_in(group, "jobs");
    lines.push_back(fmt::format("{}{} {}: {}", jobs_counted(jobs), jobs == 1 ? "," : ", such as",
                                shown(group, "example"), shown(group, "why")));
    if (const std::string cure = shown(group, "cure"); !cure.empty()) lines.push_back("  " + cure);
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::vector<std::string> hindrances_in(const Json& reply, const Service& service) {
  std::vector<std::string> found = reply.at("hindrances");
  if (std::string outage = service.outage(); !outage.empty())
    found.insert(found.begin(), std::move(outage));
  return found;
}

void explain(const Context& context, const std::string& batch, std::size_t hosts_tried) {
  const auto service = open_service(context);
  Json json =
      service->ask({Operation::explanation, {batch}, {{"hosts", std::to_string(hosts_tried)}}});
  const bool waits = !json.at("groups").empty();
  std::vector<std::string> parts =
      waits ? hindrances_in(json, *service) : std::vector<std::string>{};
  json["hindrances"] = parts;
  parts.insert(parts.begin(),
               {summary_of(json), waits ? text_of(json.at("groups")) : "No job waits."});
  std::string text = fmt::to_string(fmt::join(parts, "\n\n"));
  const auto is_named = [&](const char* command) { return contains(text, command); };
  if (service->is_remote() &&
      std::ranges::any_of(
          std::array{"allot up", "allot user", "allot app", "allot version", "--job"}, is_named))
    text += "\n\nA command on computers, accounts or programs is for the admin, on the server.";
  cli::print(context, json, text);
}

}  // namespace allot::batches
