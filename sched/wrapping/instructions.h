// What the server tells the wrapper about one job.
//
// A client splits a command line by rules of its own, and writes it and the names of files into its
// state file without escaping them. So a job's real arguments and names travel percent-encoded in a
// single argument, and the client sees its files only as allot_input_0, allot_output_0 and so on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot::wrapping {

// A wrapper that takes instructions has this text in its binary.
inline constexpr std::string_view wrapper_mark = "It takes the instructions of an Allot job.";
inline constexpr std::string_view instructions_option = "--allot-job=";

// The version's file that names the program. A second line may say "resumable".
inline constexpr const char* program_file = "allot_program";
inline constexpr std::string_view resumable_line = "resumable";

// Two archives that a version may have: its folders, and the libraries that its programs need.
inline constexpr const char* files_bundle = "allot_files";
inline constexpr const char* library_bundle = "allot_libraries";

// The input that becomes standard input, and the output that stands for standard output.
inline constexpr const char* standard_input = "stdin";
inline constexpr const char* standard_output = "stdout";

struct Instructions {
  struct Input {
    enum class Form : std::uint8_t { file, program, folder };

    std::string name;  // In the job's folder. A folder may be called ".".
    Form form = Form::file;

    friend bool operator==(const Input&, const Input&) = default;
  };

  std::vector<std::string> arguments;
  std::vector<Input> inputs;                  // Each arrives under input_slot() of its index.
  std::vector<std::string> outputs;           // Names or patterns. Each leaves under output_slot().
  std::vector<std::string> template_outputs;  // The client takes these itself, as plain files.
  bool resumable = false;
  std::vector<std::uintmax_t> limits;         // In bytes, for each output of either sort.
  std::vector<std::string> optional_outputs;  // Among the template's.
  bool keeps_stdout = false;     // It leaves after `outputs`, cut to the first one's limit.
  bool reports_failure = false;  // As wrapping/failure.h says, and not by the exit status.
  int cpus = 0;                  // That the client sets aside, if the submitter has said.

  friend bool operator==(const Instructions&, const Instructions&) = default;
};

[[nodiscard]] std::string input_slot(std::size_t index);
[[nodiscard]] std::string output_slot(std::size_t index);

// Whether a name at the top of the client's slot is the client's or the wrapper's own.
[[nodiscard]] bool is_reserved(std::string_view name);

[[nodiscard]] std::string encode(const Instructions& instructions);

// Nothing unless `argument` starts with instructions_option. Throws std::runtime_error for an
// instruction that a later release has added.
[[nodiscard]] std::optional<Instructions> decode(std::string_view argument);

// Any bytes, as letters, digits and "%_.-/=".
[[nodiscard]] std::string percent_encoded(std::string_view bytes);
[[nodiscard]] std::string percent_decoded(std::string_view text);

}  // namespace allot::wrapping
