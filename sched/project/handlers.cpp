#include "project/handlers.h"

#include <algorithm>
#include <stdexcept>

#include "db/life_cycle.h"
#include "project/downloads.h"
#include "project/outputs.h"
#include "project/storage.h"

namespace allot::project {
namespace {

// 3 is how a script tells the stock validator to try later. The others are a shell's way of saying
// that a command is missing or was killed, which is no fault of the volunteer's.
bool approves(const Scripts& scripts, std::string_view role, std::vector<std::string> files) {
  const int status = scripts.run(role, std::move(files));
  if (status == 3 || status >= 126) {
    throw std::runtime_error(
        fmt::format("the {} of {} ended with status {}", role, scripts.app, status));
  }
  return status == 0;
}

bool has_its_files(const config::Project& project, const life::Copy& copy) {
  const std::vector<Output> outputs = outputs_of(project, copy);
  const fs::path uploads = project.directory / project.options.upload_dir;
  if (!outputs.empty() && !fs::is_directory(uploads))
    throw std::runtime_error(uploads.string() + " is missing");
  return std::ranges::all_of(outputs, [](const Output& output) {
    if (!fs::exists(output.path)) return output.optional;
    std::error_code not_ours;  // A stock upload handler may have written it as another user.
    fs::permissions(output.path,
                    fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write,
                    fs::perm_options::remove, not_ours);
    return true;
  });
}

bool same_output(const Output& a, const Output& b) {
  constexpr std::size_t gzip_header = 10;  // It holds the time and the operating system.
  if (!a.compared) return true;
  if (!fs::exists(a.path) || !fs::exists(b.path)) return fs::exists(a.path) == fs::exists(b.path);
  return same_content(a.path, b.path, a.gzipped ? gzip_header : 0);
}

void run_assimilator(const life::Work& work, const Scripts& scripts) {
  const std::string id = std::to_string(number(work.id));
  std::vector<std::string> arguments{"--error", std::to_string(work.failures), work.name, id,
                                     std::to_string(work.batch)};
  if (const life::Copy* answer = work.answer()) {
    arguments = uploaded_paths(scripts.project, *answer);
    arguments.insert(arguments.begin(), id);
  }
  if (const int status = scripts.run("assimilator", arguments); status != 0) {
    throw std::runtime_error(
        fmt::format("the assimilator of {} ended with status {}", scripts.app, status));
  }
}

// The folder is filled under another name, so that nobody collects a part of it.
void keep_answer(db::Connection& connection, const life::Copy& answer, const Scripts& scripts) {
  const fs::path batch = results_folder(scripts.project, scripts.batch);
  const fs::path draft = batch / ".draft";
  fs::remove_all(draft);
  fs::create_directories(draft);
  const std::vector<Output> outputs = outputs_of(scripts.project, answer);
  for (const Output& output : outputs) {
    if (output.optional && !fs::exists(output.path)) continue;
    copy_durably(output.path, draft / (output.logical_name + (output.gzipped ? ".gz" : "")));
  }
  if (outputs.empty()) write_file(draft / "stderr", db::task_messages(connection, answer.id));
  const fs::path folder = batch / plain_name(scripts.job, 191);
  fs::remove_all(folder);
  fs::rename(draft, folder);
}

}  // namespace

life::Examiner examiner_for(const life::Handling& handling, const Scripts& scripts) {
  const config::Project& project = scripts.project;
  const auto is_sound = [&, handling](const life::Copy& copy) {
    return has_its_files(project, copy) &&
           (!handling.has_checker || approves(scripts, "checker", uploaded_paths(project, copy)));
  };
  const auto agree = [&, handling](const life::Copy& a, const life::Copy& b) {
    if (handling.comparison == life::Comparison::accept_all) return true;
    if (handling.comparison == life::Comparison::bitwise) {
      return std::ranges::equal(outputs_of(project, a), outputs_of(project, b), same_output);
    }
    std::vector<std::string> files = uploaded_paths(project, a);
    std::ranges::move(uploaded_paths(project, b), std::back_inserter(files));
    return approves(scripts, "validator", files);
  };
  return {is_sound, agree};
}

void assimilate(db::Connection& connection, const life::Work& work, const life::Handling& handling,
                const Scripts& scripts) {
  if (handling.has_assimilator) {
    run_assimilator(work, scripts);
  } else if (const life::Copy* answer = work.answer()) {
    keep_answer(connection, *answer, scripts);
  }
}

fs::path results_folder(const config::Project& project, const std::string& batch) {
  return project.directory / project.options.results_dir /
         (batch.empty() ? "no_batch" : plain_name(batch));
}

std::string describe_failures(unsigned failures) {
  using namespace life::failure;
  if ((failures & cancelled) != 0) return "it was cancelled";
  if ((failures & too_many_errors) != 0) return "too many of its copies ended in an error";
  if ((failures & no_agreement) != 0) return "its copies do not agree";
  if ((failures & too_many_copies) != 0) return "it has had all the copies that it may have";
  return "it could not be sent";
}

}  // namespace allot::project
