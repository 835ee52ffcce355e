#include "daemons/life_commit.h"

#include <algorithm>
#include <map>
#include <set>

#include "db/batches/batches.h"
#include "db/stock/credit.h"
#include "db/stock/life_cycle.h"
#include "policy/lifecycle/transition.h"
#include "project/accounts/limits.h"
#include "project/batches/causes.h"
#include "project/batches/pausing.h"

namespace allot::daemons {
namespace {

using Records = std::set<CreditRows::HostVersionKey>;

std::string line_about(const Workunit& workunit, std::string_view what) {
  return fmt::format("[life] [WU#{} {}] {}", number(workunit.id), workunit.name, what);
}

// The hosts' records that serving this need may change. Returns whether any is new.
bool add_records(const Workunit& workunit, db::Need need, TimePoint now, Records& records) {
  const std::size_t known = records.size();
  const bool is_judged = need == db::Need::validation;
  for (const Result& result : workunit.results) {
    if (result.is_overdue(now) || (is_judged && result.succeeded()) ||
        (result.has_program_failure() && (is_judged || workunit.has_canonical_result()))) {
      records.insert(CreditRows::key(workunit, result));
    }
  }
  return records.size() > known;
}

// A result's texts change only when it is reported.
bool take_texts(Workunit& workunit, const Workunit& seen) {
  const auto is_same_report = [](const Result& a, const Result& b) {
    return a.id == b.id && a.received == b.received;
  };
  if (seen.name.empty() || !std::ranges::equal(workunit.results, seen.results, is_same_report))
    return false;
  workunit.xml = seen.xml;
  for (std::size_t i = 0; i < seen.results.size(); ++i) {
    workunit.results[i].xml = seen.results[i].xml;
    workunit.results[i].reported_files = seen.results[i].reported_files;
  }
  return true;
}

class Commit {
 public:
  Commit(const StepContext& context, project::ResultWriter& writer, std::span<const Pending> group,
         db::Need need)
      : context_(context), connection_(context.connection), writer_(writer), need_(need) {
    for (const Pending& one : group) {
      group_[one.seen.id] = &one;
      ids_.push_back(one.seen.id);
      add_records(one.seen, need, context.now, records_);
    }
  }

  std::vector<Workunit> run() && {
    while (!attempt()) {
    }
    complete_batches();
    if (need_ == db::Need::assimilation) pause_broken_batches();
    LogBlock lines;
    for (std::size_t i = 0; i < after_.size(); ++i) log_changes(before_[i], after_[i], lines);
    context_.log.write(lines);

    std::vector<Workunit> current;
    for (Workunit& workunit : after_) {
      if (take_texts(workunit, group_.at(workunit.id)->seen))
        current.push_back(std::move(workunit));
    }
    return current;
  }

 private:
  // Hosts are locked before jobs, so it gives up if the jobs turn out to need more of them.
  bool attempt() {
    db::Transaction transaction(connection_, db::Pipelined::yes);
    // A group that waited for one row would keep all its hosts from the scheduler.
    const CreditRows rows_before = db::lock_credit_rows(
        connection_, records_, ids_.size() > 1 ? db::Locking::skip : db::Locking::wait);
    before_ = db::lock_workunits(connection_, ids_, db::Texts::without);
    bool needs_more = false;
    for (const Workunit& workunit : before_)
      needs_more = add_records(workunit, need_, context_.now, records_) || needs_more;
    if (needs_more) return false;

    CreditRows rows = rows_before;
    after_ = before_;
    for (Workunit& workunit : after_) {
      if (const auto& change = group_.at(workunit.id)->change) change(workunit, rows);
      policy::transition(workunit, rows, rules(), context_.now);
      write_new_results(workunit);
    }
    db::store_workunits(connection_, before_, after_);
    db::store_credit_rows(connection_, rows_before, rows);
    db::end_postponement(connection_, ids_);
    if (need_ == db::Need::assimilation) {
      db::record_answers(connection_, after_);
      batches_ = db::record_outcomes(connection_, ids_);
    }
    project::FailedTasks failed;
    failed.add_judged(before_, after_);
    failed.charge(connection_, context_.project.options.scheduling.account_limits, context_.now);
    transaction.commit();
    return true;
  }

  // If it fails, a periodic task makes up for it.
  void complete_batches() {
    try {
      for (const int batch : batches_) db::complete_if_ended(connection_, batch, context_.now);
    } catch (const db::Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  // If it fails, the batch's next failure makes up for it.
  void pause_broken_batches() {
    std::set<int> batches;
    for (const Workunit& workunit : after_) {
      if (!workunit.has_canonical_result() && (workunit.error_mask & failure::cancelled) == 0)
        batches.insert(workunit.batch);
    }
    try {
      for (const int batch : batches) {
        if (const auto reason = project::pause_if_broken(connection_, batch)) {
          context_.log.line(Level::warn, "[life] batch {} is paused: {}",
                            db::batch_name(connection_, batch), *reason);
        }
      }
    } catch (const db::Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void write_new_results(Workunit& workunit) {
    for (Result& result : workunit.results) {
      if (result.id != ResultId{}) continue;
      result.xml = writer_.write(
          project::OutputTemplate(context_.project.directory / workunit.output_template),
          result.name);
    }
  }

  [[nodiscard]] policy::TransitionRules rules() const {
    const config::Options& options = context_.project.options;
    return {options.scheduling.daily_quota, options.delete_delay, options.keep_redundancy_class,
            options.retry_priority, options.timeout_priority};
  }

  void log_changes(const Workunit& before, const Workunit& workunit, LogBlock& lines) const {
    const auto tell = [&](std::string_view what) { lines.add("{}", line_about(workunit, what)); };
    for (std::size_t i = 0; i < before.results.size(); ++i) {
      const Result& result = workunit.results[i];
      const auto about = [&](std::string_view what) {
        tell(fmt::format("[RESULT#{} {}] on [HOST#{}] {}", number(result.id), result.name,
                         number(result.host), what));
      };
      if (before.results[i].is_overdue(context_.now)) about("missed its deadline");
      if (result.validation == Validation::invalid &&
          before.results[i].validation != Validation::invalid) {
        about(result.outcome == Outcome::validate_error ? "lacks an output, or failed its check"
                                                        : "disagrees with the answer");
      }
    }
    if (workunit.error_mask != 0 && before.error_mask == 0)
      tell("has failed: " + project::describe_failures(workunit.error_mask));
    if (workunit.has_canonical_result() && !before.has_canonical_result()) {
      tell(fmt::format("has its answer in [RESULT#{}], for {:.4g} credit",
                       number(workunit.canonical), workunit.credit));
    }
  }

  const StepContext& context_;
  db::Connection& connection_;
  project::ResultWriter& writer_;
  db::Need need_;
  std::map<WorkunitId, const Pending*> group_;
  std::vector<WorkunitId> ids_;
  Records records_;
  std::vector<Workunit> before_;
  std::vector<Workunit> after_;
  std::set<int> batches_;
};

}  // namespace

std::vector<Workunit> commit_jobs(const StepContext& context, project::ResultWriter& writer,
                                  std::span<const Pending> group, db::Need need) {
  return Commit(context, writer, group, need).run();
}

void log_job(const Log& log, const Workunit& workunit, std::string_view what, Level level) {
  log.line(level, "{}", line_about(workunit, what));
}

}  // namespace allot::daemons
