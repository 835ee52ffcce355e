// Finding the jobs for which the life cycle has something to do, and putting off those that it
// cannot advance.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/health.h"

namespace allot::db {

enum class Need : std::uint8_t { transition, validation, assimilation, deletion };

// The jobs of an app that one lane validates and assimilates. A job's id puts it in one of
// the slots, and the lane has every `of`th slot.
struct Share {
  static constexpr int slots = 16;

  AppId app{};
  int index = 0;
  int of = 1;
  bool may_run_scripts = true;  // Otherwise the app has more lanes than its scripts would allow.
};

// Whoever deletes the files of jobs holds this lease, and so does a backup.
inline constexpr std::string_view deletions_lane = "deletions";

// The name of the lease that a lane holds while it has jobs of that slot in hand.
[[nodiscard]] std::string lease_of_slot(AppId app, int slot);

// Half of them are the oldest and half the newest, so that a long backlog delays no other job.
// Postponed jobs are left out. `share` applies to validation and assimilation.
[[nodiscard]] std::vector<WorkunitId> jobs_in_need(Connection& connection, Need need,
                                                   const Share& share, TimePoint now,
                                                   std::size_t most);

// Postponed jobs are left out here too. `app` applies to validation and assimilation.
[[nodiscard]] Wait wait_for(Connection& connection, Need need, AppId app, TimePoint now);

// Shows that a stage is moving, though jobs have waited long at it.
void note_progress(Connection& connection, Need need, AppId app, Seconds slowest, TimePoint now);

struct Backlog {
  bool transitions = false;
  bool deletions = false;
  bool pauses = false;
  std::vector<Share> apps;  // With jobs to validate or assimilate: the first share of each.
};

// An app without scripts gets four lanes while it has a long backlog.
[[nodiscard]] Backlog read_backlog(Connection& connection, TimePoint now);
void set_lanes(Connection& connection, AppId app, int lanes);

// The wait starts at ten seconds and doubles with each call, up to an hour, unless it is to be
// brief.
void postpone(Connection& connection, WorkunitId job, std::string_view reason, TimePoint now,
              bool briefly = false);
void end_postponement(Connection& connection, std::span<const WorkunitId> jobs);
void retry_postponed(Connection& connection, AppId app);

struct Postponed {
  std::int64_t jobs = 0;
  std::string example;  // One job's name, and its reason.
};

// Of one batch, or of all jobs.
[[nodiscard]] Postponed postponed_jobs(Connection& connection, int batch = 0);

}  // namespace allot::db
