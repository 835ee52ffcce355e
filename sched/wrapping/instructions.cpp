#include "wrapping/instructions.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>

namespace allot::wrapping {
namespace {

// Each instruction is one of these letters and a value, and ends with a comma.
constexpr char argument_key = 'a';
constexpr char output_key = 'o';
constexpr char template_output_key = 't';
constexpr char resumable_key = 'r';
constexpr char limit_key = 'l';
constexpr char optional_output_key = 'p';
constexpr char keeps_stdout_key = 'k';
constexpr char reports_failure_key = 's';
constexpr char cpus_key = 'c';
constexpr std::string_view input_keys = "fxd";  // In the order of Input::Form.

bool needs_no_encoding(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("_.-/=").find(c) != std::string_view::npos;
}

template <class Number>
Number whole_number_in(std::string_view text) {
  Number number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

void follow(char key, std::string value, Instructions& job) {
  if (const std::size_t form = input_keys.find(key); form != std::string_view::npos) {
    job.inputs.push_back({std::move(value), static_cast<Instructions::Input::Form>(form)});
  } else if (key == argument_key) {
    job.arguments.push_back(std::move(value));
  } else if (key == output_key) {
    job.outputs.push_back(std::move(value));
  } else if (key == template_output_key) {
    job.template_outputs.push_back(std::move(value));
  } else if (key == optional_output_key) {
    job.optional_outputs.push_back(std::move(value));
  } else if (key == limit_key) {
    job.limits.push_back(whole_number_in<std::uintmax_t>(value));
  } else if (key == cpus_key) {
    job.cpus = whole_number_in<int>(value);
  } else if (key == resumable_key) {
    job.resumable = true;
  } else if (key == keeps_stdout_key) {
    job.keeps_stdout = true;
  } else if (key == reports_failure_key) {
    job.reports_failure = true;
  } else {
    throw std::runtime_error("this job needs a later wrapper; publish the version again");
  }
}

}  // namespace

std::string input_slot(std::size_t index) { return "allot_input_" + std::to_string(index); }
std::string output_slot(std::size_t index) { return "allot_output_" + std::to_string(index); }

bool is_reserved(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"init_data.xml", "stderr.txt", "boinc_lockfile", "boinc_mmap_file", "boinc_finish_called",
       "boinc_task_state.xml", "boinc_temporary_exit", program_file, "allot_work", "allot_stdout",
       "allot_started", "allot_status", "allot_draft", "allot_lib", files_bundle, library_bundle});
  return std::ranges::count(names, name) > 0 || name.starts_with("allot_input_") ||
         name.starts_with("allot_output_");
}

std::string encode(const Instructions& instructions) {
  std::string text(instructions_option);
  const auto add = [&](char key, std::string_view value) {
    ((text += key) += percent_encoded(value)) += ',';
  };
  for (const std::string& argument : instructions.arguments) add(argument_key, argument);
  for (const Instructions::Input& input : instructions.inputs)
    add(input_keys.at(static_cast<std::size_t>(input.form)), input.name);
  for (const std::string& output : instructions.outputs) add(output_key, output);
  for (const std::string& output : instructions.template_outputs) add(template_output_key, output);
  if (instructions.resumable) add(resumable_key, "");
  for (const std::uintmax_t limit : instructions.limits) add(limit_key, std::to_string(limit));
  for (const std::string& output : instructions.optional_outputs) add(optional_output_key, output);
  if (instructions.keeps_stdout) add(keeps_stdout_key, "");
  if (instructions.reports_failure) add(reports_failure_key, "");
  if (instructions.cpus > 0) add(cpus_key, std::to_string(instructions.cpus));
  return text;
}

std::optional<Instructions> decode(std::string_view argument) {
  if (!argument.starts_with(instructions_option)) return std::nullopt;
  argument.remove_prefix(instructions_option.size());
  Instructions instructions;
  while (!argument.empty()) {
    const std::size_t end = argument.find(',', 1);
    if (end == std::string_view::npos) throw std::runtime_error("the instructions are cut short");
    follow(argument.front(), percent_decoded(argument.substr(1, end - 1)), instructions);
    argument.remove_prefix(end + 1);
  }
  return instructions;
}

std::string percent_encoded(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (needs_no_encoding(c)) {
      text += c;
    } else {
      text += {'%', digits[byte / 16], digits[byte % 16]};
    }
  }
  return text;
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      std::from_chars(digits.begin(), digits.end(), byte, 16);
      at += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace allot::wrapping
