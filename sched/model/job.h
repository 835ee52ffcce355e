#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "model/units.h"

namespace allot {

// One copy of a job: a `result` row with the figures of its `workunit`.
struct Job {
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

  friend bool operator==(const Job&, const Job&) = default;

  // The least speed that finishes it in time.
  [[nodiscard]] Flops pace() const { return {estimate.value / delay_bound.count()}; }
};

// What a reply needs of a job and policy does not.
struct JobText {
  std::string result_name;
  std::string workunit_name;
  std::string result_xml;
  std::string workunit_xml;
};

// Jobs of one kind can be run by much the same hosts: they share app and pins, and their demands
// lie in the same bands. Queueing by kind keeps jobs that a host cannot use from hiding the rest.
enum class Kind : std::int64_t {};

[[nodiscard]] Kind kind_of(const Job& job);

// The least demanding job that `job`'s kind could hold.
[[nodiscard]] Job easiest_like(const Job& job);

// `a`, with each demand that `b` has lower.
[[nodiscard]] Job easier_of(Job a, const Job& b);

// Higher priority first, then older jobs.
[[nodiscard]] bool goes_before(const Job& a, const Job& b);

// The known part of one kind's queue.
struct JobQueue {
  Kind kind{};
  Job example;  // Any job of the kind; gives its place among the kinds.
  Job easiest;  // No job of the kind demands less. If a host cannot take it, it can take none.
  std::vector<Job> jobs;  // In sending order.
  bool more = false;      // The database may hold others.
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

  [[nodiscard]] bool holds(const Job& job) const {
    return workunits.holds(number(job.workunit)) && batches.holds(job.batch);
  }
};

// Asks the database for jobs of one kind that lie beyond the known part of its queue.
struct JobSearch {
  Kind kind{};
  std::size_t count = 1;
  Bytes max_memory{std::numeric_limits<double>::max()};
  Bytes max_disk;
  double max_bandwidth = std::numeric_limits<double>::max();
  Flops pace_below{std::numeric_limits<double>::max()};
  std::vector<JobRange> ranges;  // If there are any, one of them must hold the job.
  UserId no_copy_with_user{};
  HostId no_copy_on_host{};
};

}  // namespace allot
