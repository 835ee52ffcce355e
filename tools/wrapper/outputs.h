// Taking a job's outputs from its folder to where the client looks for them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "wrapping/failure.h"
#include "wrapping/instructions.h"

namespace allot::wrapper {

// The size of what would be delivered now. It may be asked while files come and go.
[[nodiscard]] std::uintmax_t output_bytes(const wrapping::Instructions& job);

// Standard output never shrinks, so past its limit the job has failed already.
[[nodiscard]] bool has_printed_too_much(const wrapping::Instructions& job);

// Both may be repeated after an interruption. The first stops at an output that is missing, too
// large or of a sort that cannot be sent.
[[nodiscard]] std::optional<wrapping::Failure> deliver_outputs(const wrapping::Instructions& job);
void deliver_kept_stdout(const wrapping::Instructions& job);

// Wherever it is by now.
[[nodiscard]] std::filesystem::path standard_output_file();

}  // namespace allot::wrapper
