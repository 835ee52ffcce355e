#include "daemons/life_cycle.h"

#include <map>
#include <set>

#include "base/text.h"
#include "db/allot/batches.h"
#include "db/core/lease.h"
#include "db/stock/credit.h"
#include "db/stock/life_cycle.h"
#include "policy/lifecycle/transition.h"
#include "project/files/disk.h"
#include "project/results/answers.h"
#include "project/results/examiner.h"
#include "project/results/outputs.h"
#include "project/results/templates.h"

namespace allot::daemons {
namespace {

using life::Stage;
using life::Work;

// Their hosts are locked together, and the scheduler waits for those.
constexpr std::size_t jobs_per_step = 32;

// What is to be done to a job once it is locked.
using Change = std::function<void(Work&, life::Ledger&)>;

struct Pending {
  Work seen;
  Change change;
};

class Step {
 public:
  Step(db::Connection& connection, const config::Project& project, TimePoint now,
       const Reporter& report, project::Interrupted interrupted)
      : connection_(connection),
        project_(project),
        now_(now),
        report_(report),
        interrupted_(std::move(interrupted)),
        writer_(project) {}

  // Files and scripts are dealt with first, while nothing is locked.
  std::size_t serve(db::Need need) {
    const std::vector<WorkunitId> ids = db::jobs_in_need(connection_, need, now_, jobs_per_step);
    if (ids.empty()) return 0;
    apps_ = db::load_app_terms(connection_);
    std::vector<Pending> group;
    for (const Work& work : db::read_works(connection_, ids)) {
      if (interrupted_()) break;
      attempt(work, [&] { group.push_back({work, prepare(need, work)}); });
    }
    try {
      commit(group, need);
    } catch (const std::exception&) {
      for (const Pending& one : group) attempt(one.seen, [&] { commit({&one, 1}, need); });
    }
    return ids.size();
  }

 private:
  void attempt(const Work& work, const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      const auto* from_database = dynamic_cast<const db::Error*>(&error);
      if (from_database != nullptr && from_database->is_outage()) throw;
      if ((from_database != nullptr && from_database->is_conflict()) || interrupted_()) return;
      db::postpone(connection_, work.id, valid_utf8(error.what()), now_,
                   dynamic_cast<const project::NoRoom*>(&error) != nullptr);
      tell(work, fmt::format("is postponed: {}", error.what()), "[WARNING] ");
    }
  }

  Change prepare(db::Need need, const Work& seen) {
    const life::AppTerms& app = apps_[seen.app];
    switch (need) {
      case db::Need::transition:
        break;
      case db::Need::validation: {
        const project::Scripts scripts = scripts_for(seen);
        const life::Examiner examiner =
            project::examiner_for(connection_, seen, app.handling, scripts);
        const life::Voting voting{project_.options.scheduling.one_copy_per_user,
                                  app.replicates_adaptively};
        return [this, app, verdict = life::judge(seen, examiner, voting)](Work& work,
                                                                          life::Ledger& ledger) {
          life::enforce(verdict, work, ledger, app, project_.options.scheduling.daily_quota, now_);
        };
      }
      case db::Need::assimilation:
        return [kept = project::assimilate(connection_, seen, app.handling, scripts_for(seen))](
                   Work& work, life::Ledger&) {
          work.assimilation = Stage::done;
          work.kept = kept;
        };
      case db::Need::deletion:
        project::delete_files(project_, seen);
        return [seen](Work& work, life::Ledger&) { note_deleted(seen, work); };
    }
    return [](Work&, life::Ledger&) {};
  }

  static void note_deleted(const Work& seen, Work& work) {
    if (seen.deletion == Stage::ready) work.deletion = Stage::done;
    for (std::size_t i = 0; i < std::min(seen.copies.size(), work.copies.size()); ++i) {
      if (seen.copies[i].deletion == Stage::ready) work.copies[i].deletion = Stage::done;
    }
  }

  void commit(std::span<const Pending> group, db::Need need) {
    if (group.empty()) return;
    std::map<WorkunitId, const Change*> changes;
    std::vector<WorkunitId> ids;
    std::set<life::Ledger::RecordKey> records;
    for (const auto& [seen, change] : group) {
      changes[seen.id] = &change;
      ids.push_back(seen.id);
      for (const life::Copy& copy : seen.copies) {
        if (copy.is_overdue(now_) || (need == db::Need::validation && copy.succeeded())) {
          records.insert(life::Ledger::key(seen, copy));
        }
      }
    }

    db::Transaction transaction(connection_);
    const life::Ledger ledger_before = db::lock_ledger(connection_, records);
    const std::vector<Work> before = db::lock_works(connection_, ids);
    life::Ledger ledger = ledger_before;
    std::vector<Work> works = before;
    for (Work& work : works) {
      (*changes.at(work.id))(work, ledger);
      life::transition(work, ledger, rules(), now_);
      write_new_copies(work);
    }
    db::store_works(connection_, before, works);
    db::store_ledger(connection_, ledger_before, ledger);
    db::end_postponement(connection_, ids);
    if (need == db::Need::assimilation) {
      db::record_answers(connection_, works);
      db::record_outcomes(connection_, ids, now_);
    }
    transaction.commit();
    for (std::size_t i = 0; i < works.size(); ++i) narrate(before[i], works[i]);
  }

  void write_new_copies(Work& work) {
    for (life::Copy& copy : work.copies) {
      if (copy.id != ResultId{}) continue;
      copy.xml = writer_.write(project::OutputTemplate(project_.directory / work.output_template),
                               copy.name);
    }
  }

  [[nodiscard]] life::Rules rules() const {
    const config::Options& options = project_.options;
    return {options.scheduling.daily_quota, options.delete_delay, options.keep_redundancy_class,
            options.retry_priority, options.timeout_priority};
  }

  project::Scripts scripts_for(const Work& work) {
    const auto [batch, is_new] = batch_names_.try_emplace(work.batch);
    if (is_new) batch->second = db::batch_name(connection_, work.batch);
    return {project_, apps_[work.app].name, work.name, batch->second, interrupted_};
  }

  void narrate(const Work& before, const Work& work) const {
    for (std::size_t i = 0; i < before.copies.size(); ++i) {
      const life::Copy& copy = work.copies[i];
      const auto about = [&](std::string_view what) {
        tell(work, fmt::format("[RESULT#{} {}] on [HOST#{}] {}", number(copy.id), copy.name,
                               number(copy.host), what));
      };
      if (before.copies[i].is_overdue(now_)) about("missed its deadline");
      if (copy.validation == Validation::invalid &&
          before.copies[i].validation != Validation::invalid) {
        about(copy.outcome == Outcome::validate_error ? "lacks an output, or failed its check"
                                                      : "disagrees with the answer");
      }
    }
    if (work.failures != 0 && before.failures == 0)
      tell(work, "has failed: " + project::describe_failures(work.failures));
    if (work.has_answer() && !before.has_answer()) {
      tell(work, fmt::format("has its answer in [RESULT#{}], for {:.4g} credit",
                             number(work.canonical), work.credit));
    }
  }

  void tell(const Work& work, std::string_view what, std::string_view level = "") const {
    report_(fmt::format("{}[life] [WU#{} {}] {}", level, number(work.id), work.name, what));
  }

  db::Connection& connection_;
  const config::Project& project_;
  TimePoint now_;
  const Reporter& report_;
  project::Interrupted interrupted_;
  project::CopyWriter writer_;
  life::Apps apps_;
  std::map<int, std::string> batch_names_;
};

}  // namespace

std::size_t advance_jobs(db::Connection& connection, const config::Project& project, TimePoint now,
                         const Reporter& report, const std::stop_token& stop) {
  if (!project.options.life_cycle || fs::exists(project.directory / "stop_daemons")) return 0;
  const db::NamedLock turn(connection, "life_cycle", Seconds{});
  db::NodeLease lease(connection, "life_cycle");
  if (!turn || !lease.hold()) return 0;
  Step step(connection, project, now, report,
            [&] { return stop.stop_requested() || !lease.hold(); });
  if (project::is_short_of_space(project)) project::trim_failed_uploads(connection, project);
  std::size_t handled = 0;
  for (const db::Need need :
       {db::Need::transition, db::Need::validation, db::Need::assimilation, db::Need::deletion}) {
    handled += step.serve(need);
  }
  return handled;
}

}  // namespace allot::daemons
