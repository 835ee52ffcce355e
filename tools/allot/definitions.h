// What the definitions of the commands share.
#pragma once

#include <limits>
#include <map>
#include <span>

#include <CLI/CLI.hpp>

#include "batches/commands.h"
#include "cli/commands.h"
#include "inquiry/commands.h"

namespace allot {

inline CLI::App* add_command(CLI::App& parent, const char* name, const char* description) {
  return parent.add_subcommand(name, description)->fallthrough();
}

CLI::Option* add_path(CLI::App& command, const char* name, auto& target, const char* description) {
  return command.add_option(name, target, description)->type_name("PATH")->default_str("");
}

// What the command line fills in for the commands on jobs and batches.
struct JobArguments {
  project::SubmitRequest submission;
  project::NewLimits limits;
  std::int64_t owner = 0;
  std::string batch;
  std::string job;
  std::string state;
  std::vector<std::string> names;
  double timeout = std::numeric_limits<double>::infinity();
  fs::path folder;
  bool confirmed = false;
  std::string url;
  fs::path authorities;
};

void define_job_commands(CLI::App& root, const cli::Context& context, JobArguments& args);

// The same for the commands that look into a project.
struct InquiryArguments {
  fs::path candidate;
  inquiry::Question question;
  inquiry::HostQuery hosts;
  std::string batch;
  std::int64_t host = 0;
  bool lets_finish = false;
};

void define_inquiries(CLI::App& root, const cli::Context& context, InquiryArguments& args);

// The same for the commands on published versions.
struct RolloutArguments {
  std::string target;
  std::string version;
  cli::Staging staging;
  bool recall = false;
  bool all = false;
};

void add_staging_options(CLI::App& command, cli::Staging& staging);
void define_rollouts(CLI::App& versions, const cli::Context& context, RolloutArguments& args);

// The parser gives "[a,b]" and "++" meanings of its own, so it never sees what follows "--" in a
// submission. Returns how many words are left for it.
int take_exact_arguments(std::span<char*> words, project::Arguments& arguments);

}  // namespace allot
