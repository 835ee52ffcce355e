#include "observe/messages/messages.h"

#include <algorithm>

#include <fmt/format.h>

#include "observe/messages/advice.h"
#include "observe/messages/wording.h"
#include "observe/owner_token.h"

namespace allot::observe {
namespace {

constexpr Seconds bad_key_delay{3600};
constexpr Seconds longest_delay = 2 * one_day;
constexpr std::size_t most_reasons = 8;

Reply with_heading(Reply reply, const config::Options& options) {
  reply.master_url = options.master_url;
  reply.project_name = options.long_name;
  reply.switches.ended = options.switches.ended;
  if (const Seconds interval = options.scheduling.min_sendwork_interval; interval > Seconds{}) {
    reply.delay = std::max({reply.delay, interval * 1.01, interval + Seconds{1}});
  }
  reply.delay = std::min(reply.delay, longest_delay);
  return reply;
}

std::string why_barred(const Refusal& refusal, const Request& request) {
  const Host& host = request.host;
  switch (refusal.reason) {
    case Reason::unsupported_platform:
      return "This project doesn't support computers of type " + request.platforms.front();
    case Reason::banned_system:
      return fmt::format("This project doesn't support operating system {} {}", host.os_name,
                         host.os_version);
    case Reason::banned_cpu:
      return fmt::format("This project doesn't support CPU type {} {}", host.cpu_vendor,
                         host.cpu_model);
    case Reason::client_too_old:
      return fmt::format("Your BOINC is too old: this project {}.", describe(refusal));
    default:
      return fmt::format("Not sending work: {}.", describe(refusal));
  }
}

// Calling again will not change it.
bool bars_for_good(Reason reason) {
  return reason >= Reason::unsupported_platform && reason <= Reason::client_too_old;
}

std::string with_advice(std::string_view subject, const Refusal& refusal) {
  const std::string_view advice = advice_for(refusal);
  return fmt::format("{} {}.{}{}", subject, describe(refusal), advice.empty() ? "" : " ", advice);
}

bool is_limit(Reason reason) {
  return reason >= Reason::reply_limit && reason <= Reason::batch_paced;
}

// The reasons for an empty reply, in words.
class Reasons {
 public:
  Reasons(const Plan& plan, const Host& host) : plan_(plan), host_(host) {}

  void add(const Fill& fill) {
    if (!fill.stopped_by) return;
    const std::string resource = resource_name(host_, fill.resource);
    const Reason stop = fill.stopped_by->reason;
    if (stop == Reason::no_jobs) {
      note(stop, "No tasks available.");
    } else if (is_limit(stop)) {
      note(stop, with_advice(fmt::format("No {} tasks sent:", resource), *fill.stopped_by));
    }
    for (const Skip& skip : fill.skips) {
      if (is_limit(skip.refusal.reason)) continue;
      add(skip, skip.refusal, resource);
      // Meeting any one version's needs would do, so each is named, but for a missing card's.
      for (const Candidate& candidate : plan_.candidates) {
        if (skip.refusal.reason == Reason::requirement && candidate.app == skip.app &&
            candidate.usage.resource == fill.resource && candidate.refusal &&
            candidate.refusal->reason != Reason::no_such_gpu) {
          add(skip, *candidate.refusal, resource);
        }
      }
    }
  }

  // The closest first. "No tasks" is left out when jobs exist and something else is in the way.
  std::vector<Excuse> sorted() && {
    std::ranges::stable_sort(reasons_, {}, &Excuse::reason);
    if (reasons_.size() > 1 && reasons_.back().reason == Reason::no_jobs) reasons_.pop_back();
    reasons_.resize(std::min(reasons_.size(), most_reasons));
    return std::move(reasons_);
  }

 private:
  void add(const Skip& skip, const Refusal& refusal, const std::string& resource) {
    const bool any_resource =
        refusal.reason == Reason::app_unselected || refusal.reason == Reason::beta ||
        refusal.reason == Reason::no_such_gpu || refusal.reason == Reason::processor_unwanted;
    note(refusal.reason,
         with_advice(skip.app->title + (any_resource ? "" : " for " + resource), refusal));
  }

  void note(Reason reason, std::string text) {
    Excuse entry{reason, std::move(text)};
    if (std::ranges::find(reasons_, entry) == reasons_.end()) reasons_.push_back(std::move(entry));
  }

  const Plan& plan_;
  const Host& host_;
  std::vector<Excuse> reasons_;
};

// Only the owner can tell which card it is. A block without a device number excludes them all.
Message weak_card_notice(const WeakCard& weak, const App& app, const RequestContext& call) {
  const Gpu& gpu = *gpu_of(call.request.host, weak.resource);
  const std::string name = resource_name(call.request.host, weak.resource);
  return {fmt::format(
              "{0} of the last {1} tasks of {2} failed on this computer. One of its {3} {4}s is "
              "probably too weak for them. To keep them off that card, add this to the options in "
              "cc_config.xml and restart BOINC: <exclude_gpu> <url>{5}</url> "
              "<device_num>{8}</device_num> <type>{6}</type> <app>{7}</app> </exclude_gpu> That "
              "excludes "
              "the card that the first lines of the event log list as \"GPU {8}\". If another is "
              "the weak "
              "one, put its number there.",
              weak.failed, weak.finished, app.title, gpu.count, name,
              call.project->options.master_url, gpu.type, app.name, gpu.count - 1),
          true};
}

void log_about_work(RequestContext& call) {
  Reply& reply = call.answer.reply;
  const Plan& plan = reply.plan;
  const bool for_good = plan.barred && bars_for_good(plan.barred->reason);
  if (for_good) reply.delay = one_day;
  for (Excuse& excuse : excuses(plan, call.request))
    reply.messages.push_back(
        {std::move(excuse.text), for_good || excuse.reason == Reason::wrong_key});
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    if (!plan.tasks[i].resent) continue;
    reply.messages.push_back({"Resent lost task " + reply.texts[i].result_name});
  }
  if (!plan.expiries.empty()) {
    reply.messages.push_back(
        {fmt::format("{} lost task(s) could not be resent and will go to other computers.",
                     plan.expiries.size())});
  }
  for (const WeakCard& weak : call.answer.weak_cards) {
    if (const App* app = call.answer.catalog->app(weak.app)) {
      reply.messages.push_back(weak_card_notice(weak, *app, call));
    }
  }
}

void tell_what_goes(Reply& reply) {
  const auto aborted = std::ranges::count(reply.aborts, false, &Abort::if_not_started);
  if (aborted > 0) {
    reply.messages.push_back(
        {fmt::format("{} task(s) can no longer earn credit and will be aborted.", aborted)});
  }
  if (!reply.released_files.empty()) {
    reply.messages.push_back({fmt::format("{} file(s) will be deleted once no task needs them.",
                                          reply.released_files.size())});
  }
}

void announce_upgrade(RequestContext& call) {
  const config::Options& options = call.project->options;
  const std::int64_t hours = (options.upgrade_deadline - number(call.answer.time)) / 3600;
  if (call.request.client_version >= options.announced_client_version || hours <= 0) return;
  constexpr int hours_of_notice = 72;
  call.answer.reply.messages.push_back(
      {fmt::format("Please upgrade BOINC from {} to {} or later. This project will need it in {} "
                   "day(s) and {} hour(s).",
                   three_part_version(call.request.client_version),
                   three_part_version(options.announced_client_version), hours / 24, hours % 24),
       hours < hours_of_notice});
}

}  // namespace

std::vector<Excuse> excuses(const Plan& plan, const Request& request) {
  if (!plan.tasks.empty()) return {};
  if (plan.barred) return {{plan.barred->reason, why_barred(*plan.barred, request)}};
  Reasons reasons(plan, request.host);
  for (const Fill& fill : plan.fills) {
    if (request.demands[fill.resource].open()) reasons.add(fill);
  }
  return std::move(reasons).sorted();
}

void add_owner_link(RequestContext& call, const Account& account) {
  const std::string& url = call.project->options.owner_log_url;
  Reply& reply = call.answer.reply;
  if (url.empty() || !call.request.wants_work() || !reply.plan.tasks.empty()) return;
  reply.messages.push_back(
      {fmt::format("How this was decided: {}{}log?token={}", url, url.ends_with('/') ? "" : "/",
                   owner_token(account.user.authenticator, account.host.id))});
}

Reply unavailable(const config::Project* project, std::string message) {
  const config::Options defaults;
  const config::Options& options = project != nullptr ? project->options : defaults;
  return with_heading({.messages = {{std::move(message)}},
                       .delay = std::max(options.maintenance_delay, Seconds{1}),
                       .project_down = true},
                      options);
}

Reply overloaded(const config::Project& project, std::uint64_t seed) {
  constexpr std::uint64_t soonest = 60;
  constexpr std::uint64_t spread = 840;
  return with_heading(
      {.messages =
           {{"The project's server is busy. Nothing is lost; BOINC will try again shortly."}},
       .delay = Seconds{static_cast<double>(soonest + ((seed >> 32U) % spread))},
       .project_down = true},
      project.options);
}

void add_messages(RequestContext& call) {
  Reply& reply = call.answer.reply;
  switch (call.answer.status) {
    case Status::failed:
      reply = unavailable(call.project.get(),
                          "The project's database is unavailable. Nothing is "
                          "lost; BOINC will try again later.");
      return;
    case Status::busy:
      reply = overloaded(*call.project, call.seed);
      return;
    case Status::unknown_key:
      reply = {.messages = {{"Invalid or missing account key. To fix this, remove the project and "
                             "add it again.",
                             true}},
               .delay = bad_key_delay};
      break;
    case Status::banned:
      reply = {.messages =
                   {{"The project is not accepting requests from this computer: its administrators "
                     "have blocked it. Ask them why, and choose Update once they have lifted that.",
                     true}},
               .delay = one_day};
      break;
    case Status::too_many_hosts:
      reply = {.messages = {{"Too many new computers have come from this account or this network "
                             "today. BOINC will try again in an hour.",
                             true}},
               .delay = Seconds{3600}};
      break;
    case Status::served:
      for (const Seconds other : {call.project->options.next_rpc_delay, reply.plan.call_interval}) {
        if (reply.next_contact == Seconds{} || (other > Seconds{} && other < reply.next_contact))
          reply.next_contact = other;
      }
      log_about_work(call);
      tell_what_goes(reply);
      announce_upgrade(call);
      break;
  }
  reply = with_heading(std::move(reply), call.project->options);
}

}  // namespace allot::observe
