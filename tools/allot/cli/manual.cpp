#include "cli/manual.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace allot::cli {
namespace {

constexpr std::string_view manual_template = R"(.TH ALLOT 1 "" "Allot {version}"
.SH NAME
allot \- set up and run a BOINC project
.SH SYNOPSIS
.B allot
[\fIOPTIONS\fR] \fICOMMAND\fR ...
.SH OPTIONS
{options}.SH COMMANDS
{commands}.SH EXIT STATUS
Not zero after an error, which goes to standard error.
.SH SEE ALSO
.BR allot\-sched (1),
and the manual in share/doc/allot.
)";

std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "\n", " ");
}

std::string parameter_list(const Usage& command) {
  std::string text;
  for (const Usage::Parameter& parameter : command.parameters) {
    text += fmt::format(
        ".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}{}\n",
        roff(fmt::to_string(fmt::join(parameter.flags, ", "))), parameter.flags.empty() ? "" : " ",
        roff(parameter.value), roff(parameter.description),
        parameter.usual.empty() ? "" : fmt::format(" (default: {})", roff(parameter.usual)));
  }
  return text;
}

std::string command_section(const Usage& command) {
  std::string title = fmt::format("allot {}", fmt::join(command.words, " "));
  for (const Usage::Parameter& parameter : command.parameters) {
    if (!parameter.flags.empty()) continue;
    title += parameter.required ? " " + parameter.value : " [" + parameter.value + "]";
  }
  return fmt::format(".SS {}\n{}\n{}", roff(title), roff(command.description),
                     parameter_list(command));
}

bool is_under(const Usage& child, const Usage& parent) {
  return child.words.size() == parent.words.size() + 1 &&
         std::equal(parent.words.begin(), parent.words.end(), child.words.begin());
}

bool takes_value(const Usage& command, const std::string& flag) {
  return std::ranges::any_of(command.parameters, [&](const Usage::Parameter& parameter) {
    return !parameter.value.empty() && std::ranges::count(parameter.flags, flag) > 0;
  });
}

}  // namespace

std::string manual_page(std::span<const Usage> commands) {
  std::string sections;
  for (const Usage& command : commands.subspan(1)) {
    const auto is_child = [&](const Usage& other) { return is_under(other, command); };
    if (std::ranges::none_of(commands, is_child)) sections += command_section(command);
  }
  return fmt::format(manual_template, fmt::arg("version", ALLOT_VERSION),
                     fmt::arg("options", parameter_list(commands[0])),
                     fmt::arg("commands", sections));
}

std::vector<std::string> completions(std::span<const Usage> commands,
                                     std::span<const std::string> typed) {
  if (typed.empty()) return {};
  const Usage& program = commands[0];
  const Usage* current = &program;
  for (std::size_t i = 0; i + 1 < typed.size(); ++i) {
    if (takes_value(*current, typed[i]) || takes_value(program, typed[i])) {
      if (++i + 1 == typed.size()) return {};
      continue;
    }
    const auto child = std::ranges::find_if(commands, [&](const Usage& command) {
      return is_under(command, *current) && command.words.back() == typed[i];
    });
    if (child != commands.end()) current = &*child;
  }
  std::vector<std::string> words;
  for (const Usage& command : commands) {
    if (is_under(command, *current)) words.push_back(command.words.back());
    if (!typed.back().starts_with('-') || (&command != current && &command != &program)) continue;
    for (const Usage::Parameter& parameter : command.parameters) {
      words.insert(words.end(), parameter.flags.begin(), parameter.flags.end());
    }
  }
  std::erase_if(words, [&](const std::string& word) { return !word.starts_with(typed.back()); });
  return words;
}

}  // namespace allot::cli
