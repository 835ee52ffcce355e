#include "wrapper/messages.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

namespace allot::wrapper {
namespace {

namespace fs = std::filesystem;

constexpr const char* messages_file = "stderr.txt";

// In bytes as the client sends them. With our own lines they stay below its 63 KiB.
constexpr std::size_t room_at_start = 16'000;
constexpr std::size_t room_at_end = 40'000;
constexpr std::size_t room_for_output = 1000;

// A client takes a zero byte for the end.
std::string read_part(const fs::path& file, std::uintmax_t from, std::size_t size) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(size, '\0');
  stream.seekg(static_cast<std::streamoff>(from))
      .read(text.data(), static_cast<std::streamsize>(size));
  text.resize(static_cast<std::size_t>(stream.gcount()));
  std::ranges::replace(text, '\0', '?');
  return text;
}

std::uintmax_t size_if_present(const fs::path& file) {
  return fs::is_regular_file(file) ? fs::file_size(file) : 0;
}

// How many of the bytes fit. A client sends one that is not ASCII as "&#200;".
std::size_t count_fitting(const auto& begin, const auto& end, std::size_t room) {
  std::size_t used = 0;
  const auto overflows = [&](unsigned char byte) { return (used += byte < 128 ? 1U : 6U) > room; };
  return static_cast<std::size_t>(std::find_if(begin, end, overflows) - begin);
}

std::string end_of(const fs::path& file, std::uintmax_t not_before, std::size_t room) {
  const std::uintmax_t size = size_if_present(file);
  const std::string text = read_part(file, std::max(not_before, size - std::min(size, room)), room);
  return text.substr(text.size() - count_fitting(text.rbegin(), text.rend(), room));
}

std::string shortened_messages() {
  std::string start = read_part(messages_file, 0, room_at_start);
  start.resize(count_fitting(start.begin(), start.end(), room_at_start));
  const std::string end = end_of(messages_file, start.size(), room_at_end);
  if (const std::uintmax_t size = size_if_present(messages_file);
      size > start.size() + end.size()) {
    start += "\n[... " + std::to_string(size - start.size() - end.size()) +
             " bytes cut on the client, which sends at most 63 KiB ...]\n";
  }
  return start + end;
}

// A client puts the messages into its request unescaped, where these would end their element.
void defuse(std::string& text) {
  for (const std::string_view ending : {"]]>", "stderr_out>"}) {
    for (auto at = text.find(ending); at != std::string::npos; at = text.find(ending, at))
      text[at + ending.size() - 1] = '?';
  }
}

void add_lines(std::string& text, std::string_view lines) {
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  text += lines;
}

}  // namespace

wrapping::Failure failure_with(int status) {
  std::string cause = "the program exited with status " + std::to_string(status);
  if (const int signal = status - 128; signal > 0 && signal <= SIGSYS)
    cause += ", as after signal " + std::to_string(signal) + " (" + strsignal(signal) + ')';
  return {status, cause};
}

void close_messages(const std::optional<wrapping::Failure>& failure,
                    const fs::path& standard_output) {
  std::string text = shortened_messages();
  if (failure) {
    if (const std::string output = end_of(standard_output, 0, room_for_output); !output.empty())
      add_lines(text, std::string(wrapping::output_heading) + output);
    std::string line = wrapping::failure_line(*failure).substr(0, 500);
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, '?');
    add_lines(text, line + '\n');
  } else if (wrapping::failure_in(text)) {
    add_lines(text, "allot-wrapper: the program printed the line above, and succeeded\n");
  }
  defuse(text);
  if (fs::exists(messages_file)) std::ofstream(messages_file, std::ios::binary) << text;
}

}  // namespace allot::wrapper
