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

void set_mode(const fs::path& file, bool executable) {
  using enum fs::perms;
  fs::permissions(file, owner_read | owner_write | group_read | others_read);
  if (executable)
    fs::permissions(file, owner_exec | group_exec | others_exec, fs::perm_options::add);
}

fs::path new_place(const fs::path& path) {
  fs::path place = path.lexically_normal();
  if (fs::exists(place)) {
    throw std::runtime_error("the job has two files named " +
                             place.lexically_relative(job_folder).string());
  }
  fs::create_directories(place.parent_path());
  return place;
}

void unpack(const fs::path& source, const fs::path& folder) {
  fs::create_directories(folder.lexically_normal());
  wrapping::ArchiveReader archive(source);
  while (const auto member = archive.next()) {
    if (member->is_folder) {
      fs::create_directories((folder / member->path).lexically_normal());
      continue;
    }
    const fs::path place = new_place(folder / member->path);
    write_whole(place, [&](const wrapping::Sink& sink) { archive.read(sink); });
    set_mode(place, member->executable);
  }
}

void place_input(const fs::path& source, const Instructions::Input& input) {
  const fs::path path = fs::path(job_folder) / input.name;
  if (input.form == Instructions::Input::Form::folder) {
    unpack(source, path);
    return;
  }
  const fs::path place = new_place(path);
  fs::copy_file(source, place);
  set_mode(place, input.form == Instructions::Input::Form::program);
}

}  // namespace

fs::path real_place(const fs::path& file) {
  constexpr std::string_view opening = "<soft_link>";
  if (fs::is_symlink(file)) return file.parent_path() / fs::read_symlink(file);
  if (!fs::is_regular_file(file) || fs::file_size(file) > 1024) return file;
  std::string note;
  std::getline(std::ifstream(file), note);
  if (!note.starts_with("<soft_link>../../")) return file;
  return note.substr(opening.size(), note.rfind('<') - opening.size());
}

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

void write_whole(const fs::path& path, const std::function<void(const wrapping::Sink&)>& produce) {
  fs::remove(slot_draft);
  std::ofstream file(slot_draft, std::ios::binary);
  produce([&](std::string_view bytes) { file << bytes; });
  file.close();
  if (!file)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  fs::rename(slot_draft, path);
}

void prepare_folder(const Instructions& job) {
  if (job.resumable && fs::exists(started_mark)) return;
  unlock_folder();
  for (const char* name : {started_mark, job_folder, library_folder, captured_output})
    fs::remove_all(name);
  fs::create_directory(job_folder);
  for (const fs::path& name : job_files_in(".")) {
    const fs::path place = new_place(job_folder / name);
    const fs::path source = real_place(name);
    if (fs::exists(source) && !fs::equivalent(source, "/proc/self/exe"))
      fs::copy_file(source, place);
  }
  if (fs::exists(wrapping::files_bundle)) unpack(real_place(wrapping::files_bundle), job_folder);
  if (fs::exists(wrapping::library_bundle))
    unpack(real_place(wrapping::library_bundle), library_folder);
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
