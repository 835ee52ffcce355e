// Runs a program that knows nothing of BOINC as a task, and talks to the client on its behalf.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>
#include <string>

#include <fcntl.h>
#include <sys/file.h>

#include "wrapper/disk_watch.h"
#include "wrapper/messages.h"
#include "wrapper/outputs.h"
#include "wrapper/program.h"
#include "wrapper/slot.h"

namespace {

using namespace allot;
namespace fs = std::filesystem;

constexpr const char* usage =
    "`allot version add` publishes this program, and BOINC clients run it. It starts the program\n"
    "that the file allot_program names. %s\n";

// The arguments of the version's plan class follow those of the job.
wrapping::Instructions instructions_in(std::span<char*> arguments) {
  const auto decoded = arguments.empty() ? std::nullopt : wrapping::decode(arguments.front());
  wrapping::Instructions job = decoded.value_or(wrapping::Instructions{});
  job.arguments.insert(job.arguments.end(), arguments.begin() + (decoded ? 1 : 0), arguments.end());
  return job;
}

// A relative or empty entry would let an input stand in for a command. So would an empty PATH.
void keep_path_absolute() {
  const char* path = std::getenv("PATH");
  std::istringstream entries(path != nullptr ? path : "");
  std::string kept;
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (entry.starts_with('/')) kept += (kept.empty() ? "" : ":") + entry;
  }
  setenv("PATH", kept.empty() ? "/usr/local/bin:/usr/bin:/bin" : kept.c_str(), 1);
}

void set_environment(const wrapping::Instructions& job) {
  keep_path_absolute();
  if (fs::exists(wrapper::library_folder)) {
    std::string folders = fs::absolute(wrapper::library_folder);
    if (const char* others = std::getenv("LD_LIBRARY_PATH"); others != nullptr && *others != '\0')
      (folders += ':') += others;
    setenv("LD_LIBRARY_PATH", folders.c_str(), 1);
  }
  if (job.cpus == 0) return;
  for (const char* name : {"ALLOT_CPUS", "OMP_NUM_THREADS"})
    setenv(name, std::to_string(job.cpus).c_str(), 1);
}

// Returns the status that the client is to see.
int finish(const wrapping::Instructions& job, int status) {
  wrapper::unlock_folder();
  std::optional<wrapping::Failure> failure;
  if (status == wrapper::DiskWatch::status) {
    failure = wrapper::DiskWatch().give_up();
  } else {
    failure =
        status == EXIT_SUCCESS ? wrapper::deliver_outputs(job) : wrapper::failure_with(status);
  }
  wrapper::deliver_kept_stdout(job);
  wrapper::close_messages(failure, wrapper::standard_output_file());
  if (!failure || job.reports_failure) return EXIT_SUCCESS;
  return status == EXIT_SUCCESS ? EXIT_FAILURE : status;
}

std::optional<int> run_once(const std::string& name, const wrapping::Instructions& job,
                            wrapper::Client& client) {
  if (const std::optional<int> status = wrapper::recorded_status()) return status;
  wrapper::DiskWatch disk;
  const auto reason_to_stop = [&]() -> std::optional<int> {
    if (wrapper::has_printed_too_much(job)) return EXIT_SUCCESS;  // Its delivery then fails.
    return job.reports_failure && disk.is_exceeded() ? std::optional(wrapper::DiskWatch::status)
                                                     : std::nullopt;
  };
  wrapper::Program program{job.arguments,
                           fs::absolute(wrapper::job_folder),
                           "/dev/null",
                           wrapper::captured_output,
                           [&] { return wrapper::output_bytes(job); },
                           reason_to_stop};
  program.arguments.insert(program.arguments.begin(), "./" + name);
  wrapper::kill_survivors(program.folder);
  wrapper::prepare_folder(job);
  set_environment(job);
  if (const fs::path input = program.folder / wrapping::standard_input; fs::is_regular_file(input))
    program.input = input;
  const std::optional<int> status = wrapper::run(program, client);
  if (status) wrapper::record_status(*status);
  return status;
}

int run_task(std::span<char*> arguments) {
  std::string name;
  std::string manner;
  std::getline(std::getline(std::ifstream(wrapping::program_file), name), manner);
  if (name.empty()) {
    std::fprintf(stderr, usage, std::string(wrapping::wrapper_mark).c_str());
    return EXIT_FAILURE;
  }
  wrapping::Instructions job = instructions_in(arguments);
  job.resumable = job.resumable || manner == wrapping::resumable_line;
  wrapper::Client client;
  // The wrapper of a client that was killed, or its keeper, may still be ending its run here.
  flock(open("boinc_lockfile", O_WRONLY | O_CREAT | O_CLOEXEC, 0666), LOCK_EX);

  const std::optional<int> status = run_once(name, job, client);
  // Without the file below, the client takes the exit for an interruption, and starts again later.
  if (!status) return EXIT_SUCCESS;
  const int ending = finish(job, *status);
  std::ofstream("boinc_finish_called") << ending << '\n';
  return ending;
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return run_task(std::span(arguments, static_cast<std::size_t>(count)).subspan(1));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "allot-wrapper: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
