// Runs a program that knows nothing of BOINC as a task, and talks to the client on its behalf.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <span>
#include <string>

#include <fcntl.h>
#include <sys/file.h>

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

std::optional<int> run_once(const std::string& name, const wrapping::Instructions& job,
                            wrapper::Client& client) {
  if (const std::optional<int> status = wrapper::recorded_status()) return status;
  wrapper::Program program{job.arguments, fs::absolute(wrapper::job_folder), "/dev/null",
                           wrapper::captured_output, [&] { return wrapper::output_bytes(job); }};
  program.arguments.insert(program.arguments.begin(), "./" + name);
  wrapper::kill_survivors(program.folder);
  wrapper::prepare_folder(job);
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
  wrapper::unlock_folder();
  if (*status == EXIT_SUCCESS || job.outputs.empty()) wrapper::deliver_outputs(job);
  std::ofstream("boinc_finish_called") << *status << '\n';
  return *status;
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
