#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/project.h"
#include "db/connection.h"
#include "model/job.h"

namespace allot::project {

struct Submission {
  std::string app;
  std::string name;  // The batch's if empty. With several jobs, what tells them apart is appended.
  int count = 1;
  int copies = 1;
  std::string command_line;      // "{n}" is the job's number, from 1, and "{input}" its own input.
  std::vector<fs::path> inputs;  // Every job finds these in its folder, under their own names.
  Job figures{.estimate = {3.6e12}, .memory = {5e8}, .disk = {1e9}, .delay_bound = 7 * one_day};

  // A batch that is named here may be submitted again: the jobs that it has are passed over. An
  // empty name is taken from the jobs, or made up.
  std::optional<std::string> batch;
  fs::path each;           // A job for each file in this folder, or for each folder in it.
  std::string input_name;  // What such a file is called in the job's folder.
  std::vector<std::string> outputs;
  Bytes output_limit{1e8};
  int quorum = 0;         // 0 is all the copies.
  std::string job_class;  // These two are the batch's.
  std::int64_t submitter = 0;

  // These default to templates/<app>_in and templates/<app>_out, where those exist.
  fs::path input_template;
  fs::path output_template;
  std::set<std::string, std::less<>>
      insisted;  // Figures, by their stock names, that it may not replace.
};

struct Submitted {
  std::string batch;
  std::size_t added = 0;
  std::size_t present = 0;  // In the batch already.
  bool has_outputs = false;
};

using ProgressReporter = std::function<void(std::size_t done, std::size_t total)>;

// Creates all the jobs, ready to send, or none. Throws with a message for the admin. If the caller
// dies before this returns, the same submission can be made again and nothing is doubled.
Submitted submit(db::Connection& connection, const config::Project& project,
                 const Submission& wanted, const ProgressReporter& progress = {});

}  // namespace allot::project
