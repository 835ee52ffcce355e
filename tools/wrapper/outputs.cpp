#include "wrapper/outputs.h"

#include <algorithm>
#include <cstdio>
#include <limits>
#include <numeric>

#include "wrapper/slot.h"
#include "wrapping/archive.h"

namespace allot::wrapper {
namespace {

using wrapping::Failure;
using wrapping::Instructions;

// A second name takes no room, and leaves the file to any other output that holds it. Not every
// file system has them.
void give_name(const fs::path& file, const fs::path& name) {
  fs::remove(slot_draft);
  std::error_code no_link;
  fs::create_hard_link(fs::canonical(file), slot_draft, no_link);
  if (no_link) fs::copy_file(file, slot_draft);
  fs::rename(slot_draft, name);
  fs::remove(slot_draft);  // It stays if `name` was that file already.
}

std::uintmax_t limit_of(const Instructions& job, std::size_t index) {
  return index < job.limits.size() ? job.limits[index] : std::numeric_limits<std::uintmax_t>::max();
}

Failure missing(const std::string& output) {
  return {wrapping::output_missing, "the program left no output " + output};
}

std::optional<Failure> check_size(const std::string& output, const fs::path& file,
                                  std::uintmax_t limit) {
  const std::uintmax_t size = fs::file_size(file);
  if (size <= limit) return std::nullopt;
  return Failure{wrapping::output_too_large,
                 "the output " + output + " has " + std::to_string(size) +
                     " bytes, and its limit is " + std::to_string(limit)};
}

// One plain file goes as it is, unless it could be taken for an archive.
std::optional<Failure> deliver_output(const std::string& output, const fs::path& slot,
                                      std::uintmax_t limit) {
  const fs::path file = fs::path(job_folder) / output;
  if (fs::is_regular_file(file) && !wrapping::is_archive(file)) {
    if (auto failure = check_size(output, file, limit)) return failure;
    if (!fs::exists(slot)) give_name(file, slot);
    return std::nullopt;
  }
  if (!fs::exists(slot)) {
    std::vector<std::string> paths;
    try {
      paths = wrapping::select_output(job_folder, output);
    } catch (const std::runtime_error& error) {
      return Failure{wrapping::output_missing,
                     "the output " + output + " cannot be sent: " + error.what()};
    }
    if (paths.empty()) return missing(output);
    write_whole(slot, [&](const wrapping::Sink& sink) { wrapping::pack(job_folder, paths, sink); });
  }
  auto failure = check_size(output, slot, limit);
  if (failure) fs::remove(slot);
  return failure;
}

std::optional<Failure> check_template_output(const Instructions& job, std::size_t index) {
  const std::string& name = job.template_outputs[index];
  const fs::path file = fs::path(job_folder) / name;
  if (fs::is_directory(file)) {
    return Failure{wrapping::output_missing,
                   name + " is a folder, and a template's output must be a file"};
  }
  if (fs::is_regular_file(file)) return check_size(name, file, limit_of(job, index));
  if (std::ranges::count(job.optional_outputs, name) > 0) return std::nullopt;
  return missing(name);
}

// The client takes an output from the slot, or from the place that its note there names.
void return_files() {
  for (const fs::path& name : job_files_in(job_folder)) {
    const fs::path place = real_place(name);
    const bool is_linked_input = place != name && fs::exists(place);
    const fs::path file = job_folder / name;
    if (is_linked_input || !fs::is_regular_file(file)) continue;
    if (place.has_parent_path()) fs::create_directories(place.parent_path());
    give_name(file, place);
  }
}

bool wants_standard_output(const Instructions& job) {
  return job.outputs.empty() || std::ranges::count(job.outputs, wrapping::standard_output) > 0;
}

}  // namespace

std::uintmax_t output_bytes(const Instructions& job) {
  std::error_code gone;
  std::uintmax_t bytes = wants_standard_output(job) ? fs::file_size(captured_output, gone) : 0;
  for (fs::recursive_directory_iterator at(job_folder, gone), end; at != end; at.increment(gone)) {
    const auto holds_it = [&](const std::string& output) {
      return wrapping::belongs_to(output, at->path().lexically_relative(job_folder));
    };
    if (job.outputs.empty() || std::ranges::any_of(job.outputs, holds_it))
      bytes += at->file_size(gone);
  }
  return bytes;
}

bool has_printed_too_much(const Instructions& job) {
  const auto& names = job.outputs.empty() ? job.template_outputs : job.outputs;
  const auto output = std::ranges::find(names, wrapping::standard_output);
  return output != names.end() &&
         fs::file_size(captured_output) >
             limit_of(job, static_cast<std::size_t>(output - names.begin()));
}

std::optional<Failure> deliver_outputs(const Instructions& job) {
  // Unless it is asked for, standard output is no part of a folder or pattern.
  if (wants_standard_output(job) && fs::exists(captured_output)) {
    const fs::path place = fs::path(job_folder) / wrapping::standard_output;
    fs::remove_all(place);
    fs::rename(captured_output, place);
  }
  // It goes first, since the program may have been stopped for it before it wrote the others.
  std::vector<std::size_t> order(job.outputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](std::size_t i) { return job.outputs[i] == wrapping::standard_output; });
  for (const std::size_t i : order) {
    if (auto failure = deliver_output(job.outputs[i], wrapping::output_slot(i), limit_of(job, i)))
      return failure;
  }
  for (std::size_t i = 0; i < job.template_outputs.size(); ++i) {
    if (auto failure = check_template_output(job, i)) return failure;
  }
  if (job.outputs.empty()) return_files();
  return std::nullopt;
}

void deliver_kept_stdout(const Instructions& job) {
  if (!job.keeps_stdout || !fs::exists(captured_output) || fs::is_empty(captured_output)) return;
  if (const std::uintmax_t limit = limit_of(job, 0); fs::file_size(captured_output) > limit) {
    std::fprintf(stderr, "allot-wrapper: only the first %ju bytes of standard output are kept\n",
                 limit);
    fs::resize_file(captured_output, limit);
  }
  give_name(captured_output, wrapping::output_slot(job.outputs.size()));
}

fs::path standard_output_file() {
  return fs::exists(captured_output) ? captured_output
                                     : fs::path(job_folder) / wrapping::standard_output;
}

}  // namespace allot::wrapper
