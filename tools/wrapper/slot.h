// The folder that the client gives a task, which is the wrapper's current one.
//
// The program never runs in it, but in a folder below that gets copies of its files. So the slot's
// stay as they were sent, and every start can have pristine ones.
#pragma once

#include <filesystem>
#include <optional>

#include "wrapping/archive.h"
#include "wrapping/instructions.h"

namespace allot::wrapper {

namespace fs = std::filesystem;

inline constexpr const char* job_folder = "allot_work";
inline constexpr const char* captured_output = "allot_stdout";
inline constexpr const char* library_folder = "allot_lib";
inline constexpr const char* slot_draft = "allot_draft";

// Makes the job's folder afresh. That of a resumable job is kept once it has been made whole.
void prepare_folder(const wrapping::Instructions& job);

// A program that has ended is not run again, even if the wrapper is.
void record_status(int status);
[[nodiscard]] std::optional<int> recorded_status();

// For a file that it does not copy, the client leaves a link, or a note of where the real one is.
[[nodiscard]] fs::path real_place(const fs::path& file);

// The files that the client has set up under their own names, as paths from `folder`.
[[nodiscard]] std::vector<fs::path> job_files_in(const fs::path& folder);

// The file gets its name only once it is whole.
void write_whole(const fs::path& path, const std::function<void(const wrapping::Sink&)>& produce);

// Gives back the permissions that the program has taken from its folders, or nobody could remove
// them.
void unlock_folder();

}  // namespace allot::wrapper
