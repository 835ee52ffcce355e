#include "project/jobs/figures.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "project/jobs/submit_error.h"

namespace allot::project {
namespace {

constexpr double default_estimate = 3.6e12;
constexpr double default_bound_ratio = 24;
constexpr int spare_copies = 3;
constexpr int most_copies = 100;

constexpr auto known_figures = std::to_array<FigureName>({
    {&Figures::quorum, "min_quorum", "--quorum"},
    {&Figures::copies, "target_nresults", "--copies"},
    {&Figures::estimate, "rsc_fpops_est", "--fpops"},
    {&Figures::bound, "rsc_fpops_bound", "--fpops-bound"},
    {&Figures::memory, "rsc_memory_bound", "--memory"},
    {&Figures::disk, "rsc_disk_bound", "--disk"},
    {&Figures::bandwidth, "rsc_bandwidth_bound"},
    {&Figures::delay_bound, "delay_bound", "--deadline"},
    {&Figures::max_errors, "max_error_results"},
    {&Figures::max_successes, "max_success_results"},
    {&Figures::max_total_results, "max_total_results"},
    {&Figures::size_class, "size_class", "", true},
    {&Figures::priority, "priority", "--priority", true},
    {&Figures::credit, "credit"},
});

int whole_number(double value) { return static_cast<int>(std::clamp(value, -1e9, 1e9)); }

// The credit is left out, because validation replaces it.
Figures figures_of(const db::NewJob& job) {
  const Workunit& workunit = job.workunit;
  return {
      workunit.estimate.value, workunit.bound.value,       job.figures.memory.value,
      job.figures.disk.value,  job.figures.bandwidth,      std::round(workunit.delay_bound.count()),
      workunit.quorum,         workunit.target_nresults,   workunit.max_errors,
      workunit.max_successes,  workunit.max_total_results, workunit.size_class,
      workunit.priority};
}

class FigureSources {
 public:
  FigureSources(const Figures& asked, const Figures& of_template) : asked_(asked), merged_(asked) {
    for (const FigureName& name : known_figures) {
      if (!(merged_.*name.member)) merged_.*name.member = of_template.*name.member;
    }
  }

  [[nodiscard]] const Figures* operator->() const { return &merged_; }
  [[nodiscard]] const Figures& operator*() const { return merged_; }

  // Of two figures that contradict each other, the one of lower rank gives way.
  [[nodiscard]] int rank(std::optional<double> Figures::* member) const {
    return (asked_.*member ? 1 : 0) + (merged_.*member ? 1 : 0);
  }

 private:
  const Figures& asked_;
  Figures merged_;
};

// A run time is often a rough guess, and a task that is aborted makes its client back off.
Fpops usual_bound(const Figures& given) {
  const double hour = given.runtime ? 3600 / *given.runtime : 0;
  return {given.estimate.value_or(default_estimate) * std::max(default_bound_ratio, hour)};
}

void settle_size(const FigureSources& given, Workunit& workunit,
                 std::vector<std::string>& warnings) {
  // Whoever sets a short deadline has short jobs.
  const double in_time = speed_without_benchmark * workunit.delay_bound.count() / 10;
  workunit.estimate = {given->estimate.value_or(std::min(default_estimate, in_time))};
  workunit.bound = {given->bound.value_or(0)};
  if (workunit.bound.value == 0) workunit.bound = usual_bound(*given);
  if (workunit.bound >= workunit.estimate) return;

  const std::string fault =
      fmt::format("the bound of {:g} operations is below the estimate of {:g}",
                  workunit.bound.value, workunit.estimate.value);
  const int lead = given.rank(&Figures::estimate) - given.rank(&Figures::bound);
  if (lead == 0) {
    throw SubmitError(SubmitError::Kind::invalid,
                      fault + ", so every task would be aborted; see --fpops and --fpops-bound");
  }
  if (lead > 0) {
    workunit.bound = workunit.estimate * default_bound_ratio;
  } else {
    workunit.estimate = workunit.bound;
  }
  warnings.push_back(fmt::format("{}, so the {} becomes {:g}", fault,
                                 lead > 0 ? "bound" : "estimate", workunit.bound.value));
}

void settle_replication(const FigureSources& given, Workunit& workunit) {
  workunit.rules.by_trust = !given->quorum && !given->copies;
  const int copies = std::max(1, whole_number(given->copies.value_or(1)));
  // A template's results have the stock quorum of 1, and results that were asked for are all
  // compared.
  const bool copies_lead = given.rank(&Figures::copies) > given.rank(&Figures::quorum);
  const bool are_asked_for = given.rank(&Figures::copies) == 2;
  workunit.quorum = std::max(1, whole_number(given->quorum.value_or(are_asked_for ? copies : 1)));
  if (copies_lead) workunit.quorum = std::min(workunit.quorum, copies);
  workunit.target_nresults = std::max(workunit.quorum, copies);
  if (workunit.target_nresults > most_copies) {
    throw SubmitError(
        SubmitError::Kind::too_large,
        fmt::format("a job can have {} copies, not {}", most_copies, workunit.target_nresults));
  }

  const int first = workunit.rules.by_trust ? 2 : workunit.target_nresults;
  workunit.max_errors = whole_number(given->max_errors.value_or(spare_copies));
  workunit.max_successes =
      std::max(first, whole_number(given->max_successes.value_or(first + spare_copies)));
  workunit.max_total_results = std::max(
      first,
      whole_number(given->max_total_results.value_or(workunit.max_successes + spare_copies)));
}

}  // namespace

std::span<const FigureName> figure_names() { return known_figures; }

db::NewJob settle_figures(const Figures& asked, const Figures& of_template,
                          std::vector<std::string>& warnings) {
  const FigureSources given(asked, of_template);
  db::NewJob job;
  job.figures.memory = {given->memory.value_or(5e8)};
  job.figures.disk = {given->disk.value_or(1e9)};
  job.figures.bandwidth = given->bandwidth.value_or(0);

  Workunit& workunit = job.workunit;
  workunit.delay_bound =
      std::min(Seconds{given->delay_bound.value_or(7 * one_day.count())}, 365 * one_day);
  workunit.priority = whole_number(given->priority.value_or(0));
  workunit.size_class = whole_number(given->size_class.value_or(-1));
  workunit.credit = given->credit.value_or(0);
  workunit.rules.cpus = whole_number(given->cpus.value_or(0));
  settle_size(given, workunit, warnings);
  settle_replication(given, workunit);
  if (workunit.estimate.value <= 0 || workunit.delay_bound < Seconds{1}) {
    throw SubmitError(SubmitError::Kind::invalid,
                      "<rsc_fpops_est> and <delay_bound> must be positive");
  }
  return job;
}

void change_limits(db::NewJob& job, const Figures& asked) {
  Workunit& workunit = job.workunit;
  job.figures.memory = {asked.memory.value_or(job.figures.memory.value)};
  job.figures.disk = {asked.disk.value_or(job.figures.disk.value)};
  workunit.delay_bound = Seconds{asked.delay_bound.value_or(workunit.delay_bound.count())};
  workunit.priority = whole_number(asked.priority.value_or(workunit.priority));
  workunit.rules.cpus = whole_number(asked.cpus.value_or(workunit.rules.cpus));
  if (asked.estimate) workunit.bound = usual_bound(asked);
  workunit.bound = {asked.bound.value_or(workunit.bound.value)};
  workunit.estimate =
      std::min(Fpops{asked.estimate.value_or(workunit.estimate.value)}, workunit.bound);
}

std::optional<std::string> changed_figure(const Figures& asked, const Figures& of_template,
                                          const db::NewJob& wanted, const db::NewJob& stored) {
  if (asked.cpus && wanted.workunit.rules.cpus != stored.workunit.rules.cpus)
    return "has another --cpus";
  if (asked.runtime && std::abs(wanted.workunit.estimate / stored.workunit.estimate - 1) > 1e-9)
    return "has another --runtime";
  const Figures now = figures_of(wanted);
  const Figures before = figures_of(stored);
  for (const auto& [member, element, option, may_be_negative] : known_figures) {
    if (!(asked.*member) && !(of_template.*member)) continue;
    const std::string name =
        asked.*member && !option.empty() ? std::string(option) : fmt::format("<{}>", element);
    const double old_value = (before.*member).value_or(0);
    const double new_value = (now.*member).value_or(0);
    if (stored.workunit.rules.by_trust &&
        (member == &Figures::quorum || member == &Figures::copies))
      return fmt::format("was submitted without {}", name);
    if (std::abs(old_value - new_value) > 1e-9 * std::abs(old_value))
      return fmt::format("has {} {:g}, not {:g}", name, old_value, new_value);
  }
  return std::nullopt;
}

}  // namespace allot::project
