#include "diagnose/holdups.h"

#include <algorithm>
#include <map>

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "db/allot/queue.h"
#include "db/batches/job_records.h"
#include "db/batches/pauses.h"
#include "db/reports/inspection.h"
#include "db/stock/sendable_row.h"
#include "diagnose/trials/offers.h"
#include "policy/versions/candidates.h"
#include "project/catalog.h"

namespace allot::diagnose {
namespace {

constexpr std::size_t most_hosts_named = 10;

// "{0}" is the batch, "{1}" the app and "{2}" a job.
std::string_view pattern_of_cure(std::string_view reason) {
  static const std::map<std::string_view, std::string_view> cures{
      {"memory",
       "No host is large enough. Attach one that is, or ask for less with `allot retry {0} "
       "--memory SIZE`."},
      {"disk",
       "No host is large enough. Attach one that is, or ask for less with `allot retry {0} --disk "
       "SIZE`."},
      {"too_few_cpus",
       "No host is large enough. Attach one that is, or ask for fewer with `allot retry {0} --cpus "
       "N`."},
      {"deadline",
       "Give them longer with `allot retry {0} --deadline TIME`, or correct their estimate with "
       "`allot retry {0} --runtime TIME`."},
      {"has_copy", "Attach another computer, as `allot up --clients N` does."},
      {"needs_trust", "Trust an account with `allot user trust EMAIL`."},
      {"needs_known_account",
       "See `allot jobs {0}` for what went wrong. To have an account's word taken for it, trust "
       "one with `allot user trust EMAIL`."},
      {"no_version",
       "Publish a version for these hosts with `allot version add {1} NUMBER PROGRAM`."},
      {"needs_wrapper",
       "Publish a version that runs under the wrapper with `allot version add {1} NUMBER "
       "PROGRAM`."},
  };
  const auto found = cures.find(reason);
  return found != cures.end() ? found->second : "See `allot explain --job {2}`.";
}

bool is_pinned_to_withdrawn(const SendableResult& job, const App& app) {
  return !policy::is_tied_to_a_version(job, app) && job.pinned_number != 0 &&
         std::ranges::none_of(app.versions, [&](const AppVersion& version) {
           return !version.deprecated && version.number == job.pinned_number;
         });
}

class HoldupSurvey {
 public:
  HoldupSurvey(db::Connection& connection, const config::Project& project, const db::Batch& batch,
               const Effort& effort)
      : connection_(connection),
        project_(project),
        batch_(batch),
        title_(printable(batch.title())),
        effort_(effort),
        catalog_(project::read_catalog(connection_, project)),
        rules_(db::queue_rules(connection_, project.options.scheduling)),
        pause_(db::reason_for_pause(connection_, batch.id)) {}

  std::vector<Holdup> run() && {
    if (effort_.reads_all) {
      db::each_job(connection_, batch_.id, JobStatus::unfinished, [&](auto jobs) {
        take(jobs);
        return true;
      });
    } else {
      take(db::some_jobs(connection_, batch_.id, JobStatus::unfinished));
    }
    describe_hosts();
    std::vector<Holdup> all;
    all.reserve(groups_.size());
    for (auto& [key, holdup] : groups_) all.push_back(std::move(holdup));
    std::ranges::stable_sort(all, std::greater{}, &Holdup::jobs);
    return all;
  }

 private:
  void take(std::span<const db::JobRecord> jobs) {
    std::vector<WorkunitId> ids;
    for (const db::JobRecord& job : jobs) {
      if (job.unsent > 0 && !pause_) ids.push_back(job.id);
    }
    std::map<WorkunitId, SendableResult> unsent;
    for (SendableResult& result : db::unsent_results(connection_, ids, rules_))
      unsent.emplace(result.workunit, std::move(result));
    for (const db::JobRecord& job : jobs) {
      const auto result = unsent.find(job.id);
      count(holdup_of(job, result != unsent.end() ? &result->second : nullptr), 1, job.name);
    }
  }

  void count(const Holdup& holdup, std::int64_t jobs, const std::string& example) {
    const std::string detail = holdup.reason == "postponed" ? "" : holdup.why;
    Holdup& group = groups_.try_emplace({holdup.reason, holdup.host, detail}, holdup).first->second;
    if (group.jobs == 0) group.example = example;
    group.jobs += jobs;
  }

  [[nodiscard]] Holdup for_daemon(std::string_view daemon) const {
    const auto with = [&](const std::string& advice) {
      return Holdup{std::string(daemon), fmt::format("waiting for the {}", daemon),
                    "If this lasts, " + advice};
    };
    if (!project_.options.life_cycle)
      return with(fmt::format("see that the stock {} runs, and read its log.", daemon));
    if (daemon == "transitioner")
      return with("see that the scheduler runs, and that there is no file stop_daemons.");
    return with(fmt::format(
        "the app's script may hang. Replace it with `allot app set APP --{} FILE`.", daemon));
  }

  Holdup holdup_of(const db::JobRecord& job, const SendableResult* unsent) {
    if (!job.postponed.empty()) {
      return {"postponed", "postponed: " + printable(job.postponed),
              "Remove that cause. They are tried again at growing intervals, and at once after "
              "`allot app set`."};
    }
    if (job.has_canonical_result) return for_daemon("assimilator");
    if (job.needs_validation) return for_daemon("validator");
    if (job.is_suspended()) return {"suspended", "suspended for jobs of a higher priority", ""};
    if (job.has_backup()) {
      return job.unsent > 0
                 ? Holdup{"backup_queued",
                          "late on their hosts; a backup copy of each waits for another host to be "
                          "free",
                          "If no other host is attached, attach one."}
                 : Holdup{"backed_up", "late on their hosts; a backup copy of each runs on another",
                          ""};
    }
    if (unsent != nullptr) return for_unsent(job, *unsent);
    for (const db::Attempt& attempt : job.attempts) {
      if (attempt.state != ServerState::in_progress) continue;
      TimePoint& due = deadlines_[attempt.host];
      due = std::max(due, attempt.deadline);
      return {.reason = "running", .host = attempt.host};
    }
    if (pause_) {
      return {"paused", "the batch is paused, because " + *pause_,
              fmt::format("When that is mended, `allot retry {}` resumes it.", title_)};
    }
    return for_daemon("transitioner");
  }

  // Jobs of the same demands that have been to the same hosts fare alike.
  Holdup for_unsent(const db::JobRecord& job, const SendableResult& result) {
    std::set<HostId> holders;
    for (const db::Attempt& attempt : job.attempts) {
      if (!attempt.earlier) holders.insert(attempt.host);
    }
    Sort sort{bucket_of(result), result.memory, result.disk, holders};
    if (!offers_.contains(sort) && offers_.size() >= effort_.sorts)
      sort = {bucket_of(result), {}, {}, {}};
    const auto [entry, is_new] = offers_.try_emplace(sort);
    if (is_new) entry->second = offer(job, result);
    return entry->second;
  }

  [[nodiscard]] std::string last_seen(HostId host) const {
    const auto profile = db::host_profile(connection_, host);
    if (!profile) return fmt::format("host {}, which has been removed", number(host));
    return fmt::format("host {}{}, last seen {} ago", number(host),
                       effort_.names_hosts ? fmt::format(" ({})", printable(profile->name)) : "",
                       short_time(current_time() - profile->last_contact));
  }

  Holdup offer(const db::JobRecord& job, const SendableResult& result) {
    const App* app = catalog_.app(result.app);
    if (app == nullptr) return {"app_deprecated", "their app is deprecated", "Cancel them."};
    if (is_pinned_to_withdrawn(result, *app)) {
      return {
          "withdrawn_version",
          fmt::format("pinned to version {}, which has been withdrawn",
                      version_text(result.pinned_number)),
          fmt::format("To run them with the newest, type `allot cancel {0}` and `allot retry {0}`.",
                      title_)};
    }
    const Answers answers =
        offer_to_hosts(connection_, result, Changes({}, project_), {effort_.hosts});
    if (answers.empty()) {
      return {"no_hosts",
              db::latest_hosts(connection_, 1).empty() ? "no host has called"
                                                       : "no host has called lately",
              "Attach a computer, as `allot up --clients N` does."};
    }
    const auto& [reason, most] = commonest(answers);
    // Those that are too slow for the batch's end get them too, if no other host does.
    if (reason.empty() || reason == "too_slow_for_batch") {
      if (turn_.empty()) {
        turn_ = fmt::format("waiting their turn; {} would take them, such as {}",
                            counted(most.hosts, "recent host"), last_seen(most.example));
      }
      return {"queued", turn_, ""};
    }
    return {reason,
            fmt::format("no recent host would take them{}; host {} would get {}",
                        most.will_take_it ? " just now" : "", number(most.example), most.outcome),
            most.will_take_it ? "" : cure_for_refusal(reason, title_, app->name, job.name)};
  }

  // Those that have been silent longest are named.
  void describe_hosts() {
    std::vector<std::pair<TimePoint, HostId>> hosts;
    hosts.reserve(deadlines_.size());
    for (const auto& [host, due] : deadlines_)
      hosts.emplace_back(
          db::host_profile(connection_, host).value_or(db::HostProfile{}).last_contact, host);
    std::ranges::sort(hosts);
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      const HostId host = hosts[i].second;
      Holdup group = std::move(groups_.extract({"running", host, ""}).mapped());
      const std::int64_t jobs = std::exchange(group.jobs, 0);
      if (i < most_hosts_named) {
        group.why = "running on " + last_seen(host);
        group.cure = fmt::format(
            "They are due by {}, and go to another host by then at the latest. If the host is gone "
            "or a job "
            "hangs, `allot cancel JOB` and `allot retry JOB` send it out now.",
            utc_time(deadlines_[host]));
      } else {
        group = {.reason = "running",
                 .why = "running on hosts that were seen later",
                 .example = group.example};
      }
      count(group, jobs, group.example);
    }
  }

  using Sort = std::tuple<Bucket, Bytes, Bytes, std::set<HostId>>;

  db::Connection& connection_;
  const config::Project& project_;
  const db::Batch& batch_;
  std::string title_;
  Effort effort_;
  Catalog catalog_;
  QueueRules rules_;
  std::optional<std::string> pause_;
  std::map<Sort, Holdup> offers_;
  std::string turn_;
  std::map<HostId, TimePoint> deadlines_;
  std::map<std::tuple<std::string, HostId, std::string>, Holdup> groups_;
};

}  // namespace

std::vector<Holdup> holdups_of(db::Connection& connection, const config::Project& project,
                               const db::Batch& batch, const Effort& effort) {
  return HoldupSurvey(connection, project, batch, effort).run();
}

std::string cure_for_refusal(std::string_view reason, std::string_view batch, std::string_view app,
                             std::string_view job) {
  return printable(fmt::format(fmt::runtime(pattern_of_cure(reason)), batch, app, job));
}

}  // namespace allot::diagnose
