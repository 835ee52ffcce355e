#include "simulator/batches/batch_record.h"

#include <cmath>

#include "simulator/batches/clairvoyant.h"

namespace allot::simulator {

BatchRecord record_of(const Scenario& scenario, const World& world, const BatchServer& server,
                      const Totals& totals) {
  const JobTables& tables = server.tables();
  const std::vector<Seconds> best = clairvoyant_times(scenario, world);
  BatchRecord record;
  for (std::size_t i = 0; i < tables.batches().size(); ++i) {
    const JobTables::Batch& row = tables.batches()[i];
    const TimePoint end = row.is_done() ? row.ends.back() : later(epoch, scenario.length);
    BatchRecord::Batch& batch = record.batches.emplace_back(
        BatchRecord::Batch{row.submitted - epoch, end - row.submitted, best[i]});
    for (const TimePoint time : row.ends) batch.ends.emplace_back(time - epoch);
    if (const auto prediction = server.prediction_for(i))
      batch.error_at_half = (prediction->time_left / (end - prediction->made)) - 1;
  }
  for (std::size_t i = 0; i < tables.copies().size(); ++i) {
    const JobTables::Copy& copy = tables.copies()[i];
    if (copy.host == HostId{}) continue;
    const std::size_t batch = tables.jobs()[copy.job].batch;
    const auto computed = totals.by_result.find(JobTables::id_of_copy(i));
    record.tasks.push_back(
        {batch, copy.job - tables.batches()[batch].first_job, copy.host, copy.sent - epoch,
         copy.received != TimePoint{} ? std::optional<Seconds>(copy.received - epoch)
                                      : std::nullopt,
         computed != totals.by_result.end() ? computed->second : Seconds{}, copy.counted});
  }
  return record;
}

Metrics metrics_of(const BatchRecord& record) {
  Seconds time{};
  Seconds best{};
  double error = 0;
  for (const BatchRecord::Batch& batch : record.batches) {
    time += batch.time;
    best += batch.best_time;
    error += std::abs(batch.error_at_half.value_or(0)) / static_cast<double>(record.batches.size());
  }
  Seconds computed{};
  Seconds extra{};
  for (const BatchRecord::Task& task : record.tasks) {
    computed += task.computed;
    if (!task.counted) extra += task.computed;
  }
  return {
      {"makespan_over_optimal", "Time over the best", time / best, Metric::Form::ratio},
      {"duplicate_fraction", "Spent on extra copies", computed > Seconds{} ? extra / computed : 0},
      {"time_left_error", "Error of the time left", error}};
}

}  // namespace allot::simulator
