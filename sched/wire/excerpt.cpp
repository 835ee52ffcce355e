#include "wire/excerpt.h"

#include <fmt/format.h>

#include "base/text.h"

namespace allot::wire {
namespace {

std::string without_elements(std::string_view text, std::string_view name) {
  const std::string open = fmt::format("<{}>", name);
  const std::string close = fmt::format("</{}>", name);
  std::string rest;
  for (auto start = text.find(open); start != std::string_view::npos; start = text.find(open)) {
    rest += text.substr(0, start);
    text = after(text.substr(start), close);
  }
  return rest += text;
}

}  // namespace

std::string excerpt_of_request(std::string_view body, const Request& request, std::size_t most) {
  // Free text goes first, since it may hold anything that looks like a tag.
  std::string text = without_elements(body, "stderr_out");
  for (const char* name :
       {"msg_from_host", "client_opaque", "time_stats_log", "job_log", "daily_xfer_history",
        "result", "other_results", "authenticator", "cross_project_id",
        "global_prefs_source_email_hash", "host_cpid", "ip_addr", "mac_address"}) {
    text = without_elements(text, name);
  }
  for (const char* name : {"in_progress_results", "file_info"}) {
    if (text.size() > most) text = without_elements(text, name);
  }
  // The reader takes forms of a tag that are not looked for here.
  const bool fit = text.size() <= most && !contains(text, request.authenticator);
  return fit ? text : "";
}

}  // namespace allot::wire
