#include "model/jobs/sendable_result.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace allot {
namespace {

// Memory decides most refusals, so its bands are the narrowest.
constexpr double memory_ratio = 2;
constexpr double disk_ratio = 4;
constexpr double estimate_ratio = 4;
constexpr double delay_ratio = 2;

// Band n holds the values from ratio^n up to ratio^(n+1); everything below 1 is band -1.
int band(double value, double ratio) {
  return value < 1 ? -1 : std::ilogb(value) / std::ilogb(ratio);
}

double band_floor(double value, double ratio) {
  return value < 1 ? 0 : std::pow(ratio, band(value, ratio));
}

class Hash {
 public:
  void add(std::int64_t trait) {
    state_ = (state_ + static_cast<std::uint64_t>(trait) + 1) * 0x9E3779B97F4A7C15U;
    state_ ^= state_ >> 29U;
  }
  void add(std::initializer_list<std::int64_t> traits) {
    for (const std::int64_t trait : traits) add(trait);
  }
  [[nodiscard]] std::int64_t value() const { return static_cast<std::int64_t>(state_ >> 1U); }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace

FileKey file_key(std::string_view name) {
  Hash hash;
  for (const char c : name) hash.add(static_cast<unsigned char>(c));
  return FileKey{hash.value()};
}

std::int64_t SendableResult::precedence() const {
  if (order == SendOrder::random) return 0;
  return order == SendOrder::priority ? priority : -std::int64_t{priority};
}

std::int64_t SendableResult::place() const {
  return (-precedence() * places_per_priority) +
         (order == SendOrder::random ? lot : number(workunit));
}

// Kinds are stored. Changing this function is safe all the same: misfiled jobs are filed again.
Bucket bucket_of(const SendableResult& job) {
  Hash hash;
  hash.add({number(job.app), number(job.homogeneous_version), job.pinned_number,
            job.redundancy_class, number(file_key(job.container))});
  hash.add({band(job.memory.value, memory_ratio), band(job.disk.value, disk_ratio),
            band(job.bandwidth, disk_ratio), band(job.estimate.value, estimate_ratio),
            band(job.delay_bound.count(), delay_ratio)});
  hash.add({job.stream, number(job.owner), job.size_class});
  for (const bool trait :
       {job.needs_reliable_host, job.needs_quick_host, job.files.empty(), job.rules.by_trust,
        job.rules.trusted_only, job.rules.needs_wrapper, job.rules.known_only})
    hash.add(trait ? 1 : 0);
  hash.add(job.rules.cpus);
  for (const int keyword : job.keywords) hash.add(keyword);
  // Waiting raises a job's rank on a dedicated host, so only equal priorities keep their order.
  if (job.submitted != TimePoint{})
    hash.add({number(file_key(job.job_class)), number(job.submitter), job.priority});
  return Bucket{hash.value()};
}

SendableResult easiest_like(const SendableResult& job) {
  SendableResult easiest = job;
  easiest.memory = {band_floor(job.memory.value, memory_ratio)};
  easiest.disk = {band_floor(job.disk.value, disk_ratio)};
  easiest.bandwidth = band_floor(job.bandwidth, disk_ratio);
  easiest.estimate = {band_floor(job.estimate.value, estimate_ratio)};
  easiest.delay_bound = Seconds{band_floor(job.delay_bound.count(), delay_ratio) * delay_ratio};
  return easiest;
}

SendableResult easier_of(SendableResult a, const SendableResult& b) {
  a.memory = std::min(a.memory, b.memory);
  a.disk = std::min(a.disk, b.disk);
  a.bandwidth = std::min(a.bandwidth, b.bandwidth);
  a.estimate = std::min(a.estimate, b.estimate);
  a.delay_bound = std::max(a.delay_bound, b.delay_bound);
  return a;
}

bool goes_before(const SendableResult& a, const SendableResult& b) {
  return std::tuple(a.place(), a.result) < std::tuple(b.place(), b.result);
}

void enqueue(std::vector<JobQueue>& queues, const SendableResult& job, FileKey file) {
  const Bucket bucket = bucket_of(job);
  auto queue = std::ranges::find_if(
      queues, [&](const JobQueue& known) { return known.bucket == bucket && known.file == file; });
  if (queue == queues.end()) {
    queue = queues.insert(
        queue, {.bucket = bucket, .example = job, .easiest = easiest_like(job), .file = file});
  }
  queue->jobs.insert(std::ranges::upper_bound(queue->jobs, job, goes_before), job);
}

std::vector<JobQueue> queues_of(std::vector<SendableResult> jobs) {
  std::ranges::sort(jobs, goes_before);
  std::vector<JobQueue> queues;
  for (const SendableResult& job : jobs) {
    enqueue(queues, job, {});
    for (const FileKey file : job.files) enqueue(queues, job, file);
  }
  return queues;
}

}  // namespace allot
