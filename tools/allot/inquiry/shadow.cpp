#include "inquiry/shadow.h"

#include <algorithm>
#include <set>

#include "cli/output.h"
#include "db/stock/results.h"
#include "db/stock/sendable_row.h"
#include "inquiry/comparison.h"
#include "inquiry/table.h"
#include "project/catalog.h"
#include "rpc/dry_run.h"
#include "wire/request.h"

namespace allot::inquiry {
namespace {

constexpr std::string_view request_suffix = "_sched_request.xml";

// The names of the saved exchanges, as "<pid>_<n>".
std::set<std::string> exchanges_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    const std::string name = path.filename();
    if (name.ends_with(request_suffix))
      names.insert(name.substr(0, name.size() - request_suffix.size()));
  }
  if (names.empty())
    throw std::runtime_error(
        fmt::format("{} holds no file called *{}", folder.string(), request_suffix));
  return names;
}

// What the host has been sent since is no part of that request's snapshot.
void wind_back(policy::Snapshot& snapshot) {
  const auto& listed = snapshot.request.tasks;
  std::erase_if(snapshot.held, [&](const HeldTask& task) {
    return !listed || std::ranges::count(*listed, task.name, &ListedTask::name) == 0;
  });
  for (auto& [version, host_version] : snapshot.host_versions) host_version.sent_today = 0;
}

class Shadow {
 public:
  Shadow(const cli::Context& context, std::uint64_t seed)
      : session_(context),
        project_(std::make_shared<const config::Project>(session_.project)),
        catalog_(project::read_catalog(session_.connection, *project_)),
        rules_(db::queue_rules(session_.connection, project_->options.scheduling)),
        seed_(seed) {}

  struct Outcome {
    HostId host{};
    bool had_tasks = false;
    std::vector<Difference> differences;
  };

  Outcome replay(const std::string& stem) {
    Request request = wire::read_request(read_file(stem + std::string(request_suffix)));
    const fs::path reply_file = stem + "_sched_reply.xml";
    SavedReply saved = read_saved_reply(read_file(reply_file), request);
    if (saved.host != HostId{}) request.host_id = saved.host;
    if (saved.tasks.empty()) return {request.host_id};

    const auto written = std::chrono::file_clock::to_sys(fs::last_write_time(reply_file));
    const std::vector<SendableResult> jobs = find_jobs(
        saved.tasks, std::chrono::floor<std::chrono::seconds>(written), request.anonymous());
    RequestContext call{request, "", project_, seed_};
    rpc::run_dry(session_.connection, call,
                 {.jobs = jobs, .user = saved.user, .adjust = wind_back});
    if (call.answer.status != Status::served) {
      return {request.host_id,
              true,
              {{"account", "served", "turned away",
                call.answer.status == Status::banned ? "the host is banned"
                                                     : "there is no such user"}}};
    }
    return {request.host_id, true,
            compare(saved.tasks, call.answer.reply.plan, project_->options.scheduling)};
  }

 private:
  // A job that has been purged is made up from the reply.
  std::vector<SendableResult> find_jobs(std::vector<SavedTask>& tasks, TimePoint sent,
                                        bool anonymous) {
    std::vector<std::string_view> names;
    names.reserve(tasks.size());
    for (const SavedTask& task : tasks) names.emplace_back(task.name);
    const auto stored = db::jobs_named(session_.connection, names, rules_);

    std::vector<SendableResult> jobs;
    for (SavedTask& task : tasks) {
      if (const auto found = stored.find(task.name); found != stored.end()) {
        task.job = found->second;
      } else {
        const App* app = catalog_.app_named(task.app);
        if (app == nullptr) throw std::runtime_error("the project has no app " + task.app);
        task.job.app = app->id;
        task.job.result = ResultId{-1 - std::ssize(jobs)};
        task.job.workunit = WorkunitId{std::ssize(jobs) - 1'000'000};
        // In a folder that was copied later, the files' times no longer say how long it had.
        task.job.delay_bound = task.deadline > sent ? task.deadline - sent : 365 * one_day;
        if (anonymous) task.duration = {};  // Its size in the reply is not the job's own.
      }
      // The stock scheduler may give a host two copies of a job. Allot would give it two jobs.
      if (std::ranges::count(jobs, task.job.workunit, &SendableResult::workunit) > 0)
        task.job.workunit = WorkunitId{std::ssize(jobs) - 1'000'000};
      jobs.push_back(task.job);
    }
    return jobs;
  }

  cli::Session session_;
  std::shared_ptr<const config::Project> project_;
  Catalog catalog_;
  QueueRules rules_;
  std::uint64_t seed_;
};

}  // namespace

void compare_folder(const cli::Context& context, const fs::path& folder, std::uint64_t seed) {
  Shadow shadow(context, seed);
  Table table({"Exchange", "Host", "Differs in", "Saved", "Allot", "Why"});
  cli::Json rows = cli::Json::array();
  std::map<std::string_view, int> counts{
      {"same", 0}, {"chance", 0}, {"different", 0}, {"without_tasks", 0}, {"unreadable", 0}};

  for (const std::string& name : exchanges_in(folder)) {
    Shadow::Outcome outcome;
    try {
      outcome = shadow.replay(folder / name);
    } catch (const db::Error&) {
      throw;
    } catch (const std::exception& error) {
      outcome.differences.push_back({.aspect = "unreadable", .why = error.what()});
    }
    const std::vector<Difference>& all = outcome.differences;
    if (!outcome.had_tasks) {
      ++counts[all.empty() ? "without_tasks" : "unreadable"];
    } else if (all.empty()) {
      ++counts["same"];
    } else {
      ++counts[std::ranges::all_of(all, &Difference::at_random) ? "chance" : "different"];
    }
    for (const Difference& one : all) {
      table.add({name, std::to_string(number(outcome.host)),
                 one.aspect + (one.at_random ? " (chance)" : ""), one.theirs, one.ours, one.why});
      rows.push_back({{"exchange", name},
                      {"host", number(outcome.host)},
                      {"aspect", one.aspect},
                      {"saved", one.theirs},
                      {"allot", one.ours},
                      {"why", one.why},
                      {"chance", one.at_random}});
    }
  }
  std::string text = fmt::format(
      "Replies with tasks: {} the same, {} different by chance, {} different.\n"
      "Not compared: {} without tasks, {} unreadable.\n{}",
      counts["same"], counts["chance"], counts["different"], counts["without_tasks"],
      counts["unreadable"], table.text("Differences"));
  text.pop_back();
  cli::print(context, {{"counts", counts}, {"differences", rows}}, text);
}

}  // namespace allot::inquiry
