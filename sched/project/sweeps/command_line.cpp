#include "project/sweeps/command_line.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "project/jobs/submit_error.h"

namespace allot::project {
namespace {

constexpr std::string_view word_separators = " \t\n\r";

// The client has room for 100 pointers, and adds arguments of its own.
constexpr std::size_t most_client_arguments = 90;
constexpr std::size_t longest_client_line = 30'000;

bool is_quote(char c) { return c == '\'' || c == '"'; }

// Takes what follows an opening quote, up to and with the closing one.
std::string take_quoted(std::string_view& line, char quote) {
  std::string text;
  while (!line.empty()) {
    const char c = line.front();
    line.remove_prefix(1);
    if (c == quote) return text;
    if (c == '\\' && quote == '"' && line.find_first_of("$`\"\\\n") == 0) {
      if (line.front() != '\n') text += line.front();
      line.remove_prefix(1);
    } else {
      text += c;
    }
  }
  throw SubmitError(SubmitError::Kind::invalid,
                    fmt::format("the command line has a {} that is never closed", quote));
}

std::string quoted_for_client(const std::string& argument, bool for_windows) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument(
        fmt::format("the argument '{}' {}", printable(std::string(head(argument, 60))), why));
  };
  if (argument.empty()) throw refuse("is empty");
  if (!survives_client_state(argument))
    throw refuse("holds a '<', a control character or an XML entity");
  const bool has_blank = contains(argument, " ");
  if (for_windows && (contains(argument, "\"") || (has_blank && argument.ends_with('\\'))))
    throw refuse("would reach a Windows version changed");
  if (!has_blank && !is_quote(argument.front())) return argument;
  if (!contains(argument, "\"")) return '"' + argument + '"';
  if (!contains(argument, "'")) return '\'' + argument + '\'';
  throw refuse("needs quotes, and holds both sorts");
}

}  // namespace

Arguments shell_words(std::string_view line) {
  Arguments words;
  bool in_word = false;
  const auto word = [&]() -> std::string& {
    if (!std::exchange(in_word, true)) words.emplace_back();
    return words.back();
  };
  while (!line.empty()) {
    const char c = line.front();
    line.remove_prefix(1);
    if (word_separators.find(c) != std::string_view::npos) {
      in_word = false;
    } else if (is_quote(c)) {
      word() += take_quoted(line, c);
    } else if (c == '\\' && !line.empty()) {
      if (line.front() != '\n') word() += line.front();
      line.remove_prefix(1);
    } else {
      word() += c;
    }
  }
  return words;
}

std::string shell_line(const std::string& program, const Arguments& arguments) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c > 127 ||
           std::string_view("_-+=/.,:@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::string line = program;
  for (const std::string& argument : arguments) {
    line += !argument.empty() && std::ranges::all_of(argument, is_plain)
                ? ' ' + argument
                : " '" + replace_all(argument, "'", R"('\'')") + '\'';
  }
  return line;
}

Arguments client_words(std::string_view line) {
  Arguments words;
  for (line = trim(line); !line.empty(); line = trim(line)) {
    const std::size_t start = is_quote(line.front()) ? 1 : 0;
    const std::size_t end = std::min(
        line.size(), start == 1 ? line.find(line.front(), 2) : line.find_first_of(word_separators));
    words.emplace_back(line.substr(start, end - start));
    line.remove_prefix(std::min(line.size(), end + start));
  }
  return words;
}

std::string client_line(const Arguments& arguments, bool for_windows) {
  std::string line;
  for (const std::string& argument : arguments)
    (line += line.empty() ? "" : " ") += quoted_for_client(argument, for_windows);
  if (arguments.size() > most_client_arguments || line.size() > longest_client_line) {
    throw std::invalid_argument(
        fmt::format("the command line has {} arguments and {} bytes, and the limits are {} and {}",
                    arguments.size(), line.size(), most_client_arguments, longest_client_line));
  }
  return line;
}

bool survives_client_state(std::string_view text) {
  const auto holds = [&](std::string_view part) { return contains(text, part); };
  return printable(std::string(text)) == text &&
         std::ranges::none_of(std::array{"<", "&lt;", "&gt;", "&amp;", "&quot;", "&apos;", "&#"},
                              holds);
}

}  // namespace allot::project
