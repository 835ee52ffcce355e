#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/jobs/holder.h"
#include "model/units.h"

namespace allot {

// An input file's name, as a number.
enum class FileKey : std::int64_t {};

[[nodiscard]] FileKey file_key(std::string_view name);

enum class SendOrder : std::uint8_t { priority, lowest_priority, random };

// SendableResult::place() is a multiple of this for the priority, and then a number below it.
inline constexpr std::int64_t places_per_priority = std::int64_t{1} << 31U;

// One copy of a job: a `result` row with the figures of its `workunit`.
struct SendableResult {
  ResultId result{};
  WorkunitId workunit{};
  AppId app{};
  int priority = 0;
  int batch = 0;
  Fpops estimate{1e12};
  Fpops bound;
  Bytes memory;
  Bytes disk;
  double bandwidth = 0;
  Seconds delay_bound{};
  VersionId homogeneous_version{};  // Set by the first copy that was sent.
  int pinned_number = 0;            // The version number that the submitter asked for.
  int redundancy_class = 0;         // Set by the first copy that was sent.
  int copies = 1;                   // That the workunit aims at.
  std::string container;            // The BUDA app that runs inside the wrapper, if any.
  JobRules rules;

  // These keep their defaults unless the project's QueueRules give them a use.
  SendOrder order = SendOrder::priority;
  int lot = 0;              // Its place in a random order.
  std::int64_t stream = 0;  // The app, batch or submitter whose share it counts against.
  UserId owner{};           // The only user who may run it.
  bool needs_reliable_host = false;
  bool needs_quick_host = false;
  int size_class = -1;
  std::vector<int> keywords;
  std::vector<FileKey> files;  // A host that has one of them is preferred.
  TimePoint created;
  std::string job_class;  // Empty for its app's name.
  UserId submitter{};
  TimePoint submitted;  // When its workunit was made.

  friend bool operator==(const SendableResult&, const SendableResult&) = default;

  // The least speed that finishes it in time.
  [[nodiscard]] Flops pace() const { return {estimate.value / delay_bound.count()}; }

  // Its priority as the sending order counts it. Higher goes first.
  [[nodiscard]] std::int64_t precedence() const;

  // Lower goes first: by precedence, then the older workunit, so that a retry does not wait behind
  // new jobs.
  [[nodiscard]] std::int64_t place() const;
};

// What a reply needs of a job and policy does not.
struct JobText {
  std::string result_name;
  std::string workunit_name;
  std::string result_xml;
  std::string workunit_xml;
  std::string keywords;
};

// Jobs of one bucket can be run by much the same hosts: they share app, pins and labels, and their
// demands lie in the same bands. Queueing by bucket keeps jobs that a host cannot use from hiding
// the rest.
enum class Bucket : std::int64_t {};

[[nodiscard]] Bucket bucket_of(const SendableResult& job);

// The least demanding job that `job`'s bucket could hold.
[[nodiscard]] SendableResult easiest_like(const SendableResult& job);

// `a`, with each demand that `b` has lower.
[[nodiscard]] SendableResult easier_of(SendableResult a, const SendableResult& b);

// By place, then the older result.
[[nodiscard]] bool goes_before(const SendableResult& a, const SendableResult& b);

// The known part of one bucket's queue.
struct JobQueue {
  Bucket bucket{};
  SendableResult example;  // Any job of the bucket; gives its place among the buckets.
  SendableResult
      easiest;  // No job of the bucket demands less. If a host cannot take it, it can take none.
  std::vector<SendableResult> jobs;  // In sending order.
  bool more = false;                 // The database may hold others.
  FileKey file{};  // If set, this is a locality list: jobs of the bucket that use that file.
};

// Puts the job in its place in its bucket's queue, or in that queue's locality list for `file`.
void enqueue(std::vector<JobQueue>& queues, const SendableResult& job, FileKey file);

// The jobs by bucket, and a locality list for each of their files.
[[nodiscard]] std::vector<JobQueue> queues_of(std::vector<SendableResult> jobs);

// A job that the admin has aimed at a host, its user or its team. Sending it creates its result,
// so until then `job.result` is a number below zero.
struct Assignment {
  SendableResult job;
  bool broadcast = false;  // One copy for every such host.
  int target_nresults = 1;
};

struct IdRange {
  std::int64_t least = 0;
  std::int64_t most = 0;  // 0 is no limit.

  [[nodiscard]] bool holds(std::int64_t id) const {
    return (least == 0 || id >= least) && (most == 0 || id <= most);
  }
};

// The jobs that a plan class is meant for.
struct JobRange {
  IdRange workunits;
  IdRange batches;

  [[nodiscard]] bool holds(const SendableResult& job) const {
    return workunits.holds(number(job.workunit)) && batches.holds(job.batch);
  }
};

// Asks the database for jobs of one bucket that lie beyond the known part of its queue.
struct JobSearch {
  Bucket bucket{};
  std::size_t count = 1;
  Bytes max_memory{std::numeric_limits<double>::max()};
  Bytes max_disk;
  double max_bandwidth = std::numeric_limits<double>::max();
  Flops pace_below{std::numeric_limits<double>::max()};
  std::vector<JobRange> ranges;  // If there are any, one of them must hold the job.
  int redundancy_class = 0;      // If set, jobs that are tied to another are left out.
  std::set<int> passed_batches;  // Their jobs are left out.
  std::optional<Taker> taker;    // If set, jobs at which it has had its turn are left out.
};

}  // namespace allot
