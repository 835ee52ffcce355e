// The folder that the client gives a task, which is the wrapper's current one.
//
// The program never runs in it, but in a folder below that gets copies of its files. So the slot's
// stay as they were sent, and every start can have pristine ones.
#pragma once

#include <filesystem>
#include <optional>

#include "wrapping/instructions.h"

namespace allot::wrapper {

namespace fs = std::filesystem;

inline constexpr const char* job_folder = "allot_work";
inline constexpr const char* captured_output = "allot_stdout";

// Makes the job's folder afresh. That of a resumable job is kept once it has been made whole.
void prepare_folder(const wrapping::Instructions& job);

// A program that has ended is not run again, even if the wrapper is.
void record_status(int status);
[[nodiscard]] std::optional<int> recorded_status();

// The size of what would be delivered now. It may be asked while files come and go.
[[nodiscard]] std::uintmax_t output_bytes(const wrapping::Instructions& job);

// Puts the outputs where the client looks for them. It may be repeated after an interruption.
// Throws if one of the job's outputs is missing or cannot be sent.
void deliver_outputs(const wrapping::Instructions& job);

// Gives back the permissions that the program has taken from its folders, or nobody could remove
// them.
void unlock_folder();

}  // namespace allot::wrapper
