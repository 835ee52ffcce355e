#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/connection.h"
#include "model/job.h"

namespace allot::project {

struct Submission {
  std::string app;
  std::string name;  // Made up if empty. With a count above 1, each job's number is appended.
  int count = 1;
  int copies = 1;
  std::string command_line;      // "{n}" stands for the job's number, from 1.
  std::vector<fs::path> inputs;  // Every job finds these in its folder, under their own names.
  Job figures{.estimate = {3.6e12}, .memory = {5e8}, .disk = {1e9}, .delay_bound = 7 * one_day};
};

// Creates all the jobs, ready to send, or none. Throws with a message for the admin.
void submit(db::Connection& connection, const config::Project& project, const Submission& wanted);

}  // namespace allot::project
