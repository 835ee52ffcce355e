#include "wrapper/slot.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "wrapping/archive.h"

namespace allot::wrapper {
namespace {

using wrapping::Instructions;

constexpr const char* started_mark = "allot_started";
constexpr const char* status_file = "allot_status";
constexpr const char* slot_draft = "allot_draft";

// For a file that it does not copy, the client leaves a link, or a note of where the real one is.
fs::path real_place(const fs::path& file) {
  constexpr std::string_view opening = "<soft_link>";
  if (fs::is_symlink(file)) return file.parent_path() / fs::read_symlink(file);
  if (!fs::is_regular_file(file) || fs::file_size(file) > 1024) return file;
  std::string note;
  std::getline(std::ifstream(file), note);
  if (!note.starts_with("<soft_link>../../")) return file;
  return note.substr(opening.size(), note.rfind('<') - opening.size());
}

// The files that the client has set up under their own names, as paths from `folder`.
std::vector<fs::path> job_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator at(folder), end; at != end; ++at) {
    if (at.depth() == 0 && wrapping::is_reserved(at->path().filename().native())) {
      at.disable_recursion_pending();
    } else if (!fs::is_directory(at->symlink_status())) {
      files.push_back(at->path().lexically_relative(folder));
    }
  }
  return files;
}

// The file gets its name only once it is whole.
void write_whole(const fs::path& path, const std::function<void(const wrapping::Sink&)>& produce) {
  fs::remove(slot_draft);
  std::ofstream file(slot_draft, std::ios::binary);
  produce([&](std::string_view bytes) { file << bytes; });
  file.close();
  if (!file)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  fs::rename(slot_draft, path);
}

fs::path new_place(const fs::path& name) {
  fs::path place = (job_folder / name).lexically_normal();
  if (fs::exists(place)) throw std::runtime_error("the job has two files named " + name.string());
  fs::create_directories(place.parent_path());
  return place;
}

void set_mode(const fs::path& file, bool executable) {
  using enum fs::perms;
  fs::permissions(file, owner_read | owner_write | group_read | others_read);
  if (executable)
    fs::permissions(file, owner_exec | group_exec | others_exec, fs::perm_options::add);
}

void place_input(const fs::path& source, const Instructions::Input& input) {
  if (input.form != Instructions::Input::Form::folder) {
    const fs::path place = new_place(input.name);
    fs::copy_file(source, place);
    set_mode(place, input.form == Instructions::Input::Form::program);
    return;
  }
  const fs::path folder = input.name;
  fs::create_directories((job_folder / folder).lexically_normal());
  wrapping::ArchiveReader archive(source);
  while (const auto member = archive.next()) {
    if (member->is_folder) {
      fs::create_directories((job_folder / folder / member->path).lexically_normal());
      continue;
    }
    const fs::path place = new_place(folder / member->path);
    write_whole(place, [&](const wrapping::Sink& sink) { archive.read(sink); });
    set_mode(place, member->executable);
  }
}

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

// One plain file goes as it is, unless it could be taken for an archive.
void deliver_output(const std::string& output, const fs::path& slot) {
  if (fs::exists(slot)) return;
  const fs::path file = fs::path(job_folder) / output;
  if (fs::is_regular_file(file) && !wrapping::is_archive(file)) {
    give_name(file, slot);
    return;
  }
  const std::vector<std::string> paths = wrapping::select_output(job_folder, output);
  if (paths.empty()) throw std::runtime_error("the program left no output " + output);
  write_whole(slot, [&](const wrapping::Sink& sink) { wrapping::pack(job_folder, paths, sink); });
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

void prepare_folder(const Instructions& job) {
  if (job.resumable && fs::exists(started_mark)) return;
  unlock_folder();
  for (const char* name : {started_mark, job_folder, captured_output}) fs::remove_all(name);
  fs::create_directory(job_folder);
  for (const fs::path& name : job_files_in(".")) {
    const fs::path place = new_place(name);
    const fs::path source = real_place(name);
    if (fs::exists(source) && !fs::equivalent(source, "/proc/self/exe"))
      fs::copy_file(source, place);
  }
  for (std::size_t i = 0; i < job.inputs.size(); ++i)
    place_input(real_place(wrapping::input_slot(i)), job.inputs[i]);
  write_whole(started_mark, [](const wrapping::Sink&) {});
}

void record_status(int status) {
  write_whole(status_file, [&](const wrapping::Sink& sink) { sink(std::to_string(status)); });
}

std::optional<int> recorded_status() {
  int status = 0;
  return std::ifstream(status_file) >> status ? std::optional(status) : std::nullopt;
}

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

void deliver_outputs(const Instructions& job) {
  const fs::path folder = job_folder;
  // Unless it is asked for, standard output is no part of a folder or pattern.
  if (wants_standard_output(job) && fs::exists(captured_output)) {
    fs::remove_all(folder / wrapping::standard_output);
    fs::rename(captured_output, folder / wrapping::standard_output);
  }
  for (std::size_t i = 0; i < job.outputs.size(); ++i)
    deliver_output(job.outputs[i], wrapping::output_slot(i));
  for (const std::string& name : job.template_outputs) {
    if (fs::is_directory(folder / name))
      throw std::runtime_error(name + " is a folder, and a template's output must be a file");
  }
  if (job.outputs.empty()) return_files();
}

void unlock_folder() {
  const auto unlock = [](const fs::directory_entry& entry) {
    if (fs::is_directory(entry.symlink_status()))
      fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add);
  };
  if (!fs::exists(job_folder)) return;
  unlock(fs::directory_entry(job_folder));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(job_folder))
    unlock(entry);
}

}  // namespace allot::wrapper
