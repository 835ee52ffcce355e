#include "diagnose/trials/trial.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "base/format.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/xml.h"
#include "observe/messages/messages.h"
#include "observe/messages/wording.h"
#include "wire/request.h"

namespace allot::diagnose {
namespace {

std::vector<std::string_view> elements_named_by(const std::string& name) {
  if (name == "dcf") return {"duration_correction_factor"};
  // An old client's figure stands in for a CPU request of 0.
  if (name == "cpu_req_secs") return {"cpu_req_secs", "work_req_seconds"};
  return {name};
}

// Returns whether there was such an element.
bool set_elements(std::string& text, std::string_view name, const std::string& value) {
  const std::string open = fmt::format("<{}>", name);
  const std::string close = fmt::format("</{}>", name);
  bool found = false;
  for (auto at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
    at += open.size();
    const auto end = text.find(close, at);
    if (end == std::string::npos) break;
    const std::string old = text.substr(at, end - at);
    if (to_number(trim(old)) && !to_number(value))
      throw std::invalid_argument(fmt::format(R"(--set {} needs a number, not "{}")", name, value));
    // "+word" adds to a list, such as the CPU's features.
    const bool adds = value.starts_with('+') && !to_number(value);
    text.replace(at, end - at,
                 adds ? old + ' ' + xml::escape(value.substr(1)) : xml::escape(value));
    found = true;
  }
  return found;
}

config::Options options_with(const config::Project& project, const std::string& elements) {
  const std::string& text = project.config;
  const auto end = std::min(lower(text).rfind("</config>"), text.size());
  config::Faults before;
  config::Faults faults;
  (void)config::read_config(text, before);
  config::Options options =
      config::read_config(text.substr(0, end) + elements + text.substr(end), faults);
  for (const config::Fault& fault : faults) {
    if (std::ranges::count(before, fault.message, &config::Fault::message) == 0)
      throw std::invalid_argument("--set: " + fault.message);
  }
  if (const fs::path aux = project.directory / "config_aux.xml"; fs::exists(aux))
    config::read_config_aux(read_file(aux), options.scheduling, faults);
  return options;
}

}  // namespace

Changes::Changes(const std::vector<std::string>& assignments, const config::Project& project) {
  std::string options;
  for (const std::string& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos)
      throw std::invalid_argument(
          fmt::format("--set {} is not of the form name=value", assignment));
    const std::string name = lower(trim(assignment.substr(0, equals)));
    const std::string value(trim(assignment.substr(equals + 1)));
    if (std::ranges::count(config::option_names(), name) > 0) {
      options += fmt::format("<{0}>{1}</{0}>", name, xml::escape(value));
    } else {
      elements_.emplace_back(name, value);
    }
  }
  config::Project changed = project;
  if (!options.empty()) changed.options = options_with(project, options);
  project_ = std::make_shared<const config::Project>(std::move(changed));
}

std::string Changes::applied_to(std::string request) const {
  if (!elements_.empty()) (void)wire::read_request(request);  // Its own fault comes first.
  for (const auto& [name, value] : elements_) {
    bool found = false;
    for (const std::string_view element : elements_named_by(name))
      found = set_elements(request, element, value) || found;
    if (found) continue;
    std::vector<std::string_view> names = config::option_names();
    for (const std::string_view tag : split(request, "<"))
      names.push_back(tag.substr(0, tag.find('>')));
    throw std::invalid_argument(
        fmt::format("--set {} is neither an option nor an element of this request{}", name,
                    suggestion(name, names)));
  }
  return request;
}

Trial::Trial(db::Connection& connection, const std::string& request, const Changes& changes,
             std::uint64_t seed, const rpc::DryRun& dry_run)
    : request_(wire::read_request(changes.applied_to(request))),
      call_{request_, "", changes.project(), seed} {
  rpc::run_dry(connection, call_, dry_run);
  observe::add_messages(call_);
}

Trial::Trial(db::Connection& connection, const db::KeptRequest& kept, const Changes& changes,
             std::uint64_t seed, rpc::DryRun dry_run)
    : request_(wire::read_request(changes.applied_to(kept.body))),
      call_{request_, "", changes.project(), seed},
      invented_demand_(!request_.wants_work()) {
  request_.host_id = kept.host;
  request_.has_workload =
      false;  // That is of an earlier moment, and would show later tasks as done.
  for (Resource resource = 0; invented_demand_ && resource < request_.demands.size(); ++resource) {
    const Gpu* gpu = gpu_of(request_.host, resource);
    request_.demands[resource].instances = {1.0 *
                                            (gpu != nullptr ? gpu->count : request_.host.cpus)};
  }
  dry_run.user = kept.user;
  dry_run.adjust = [this, adjust = std::move(dry_run.adjust)](policy::Snapshot& snapshot) {
    if (adjust) adjust(snapshot);
    std::vector<ListedTask>& tasks = request_.tasks.emplace();
    for (const HeldTask& task : snapshot.held) tasks.push_back({task.name});
  };
  rpc::run_dry(connection, call_, dry_run);
  observe::add_messages(call_);
}

std::string Trial::outcome() const {
  const Reply& reply = call_.answer.reply;
  if (!reply.plan.tasks.empty())
    return counted(static_cast<double>(reply.plan.tasks.size()), "task");
  return reason().empty() ? "no work, since none was asked for"
                          : "no work. " + printable(reply.messages.front().text);
}

std::string Trial::reason() const {
  if (call_.answer.status == Status::unknown_key) return "unknown_key";
  if (call_.answer.status == Status::banned) return "banned";
  const auto excuses = observe::excuses(call_.answer.reply.plan, request_);
  return excuses.empty() ? "" : std::string(observe::name_of(excuses.front().reason));
}

}  // namespace allot::diagnose
