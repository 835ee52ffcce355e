#include "base/log.h"

#include <cctype>
#include <cstdio>
#include <utility>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

namespace allot {
namespace {

std::uint64_t inode_at(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::int64_t microsecond_of(std::chrono::system_clock::time_point time) {
  using namespace std::chrono;
  return duration_cast<microseconds>(time - floor<seconds>(time)).count();
}

// Removes a leading "[send] ", and returns its word. "[HOST#1] " stays.
std::string take_topic(std::string_view& line) {
  const auto end = line.find("] ");
  if (!line.starts_with('[') || end == std::string_view::npos || line.find_first_of("# ") < end)
    return "";
  const std::string_view tag = line.substr(1, end - 1);
  line.remove_prefix(end + 2);
  return lower(tag);
}

std::string_view name_of(Level level) {
  const auto name = spdlog::level::to_string_view(level);
  return {name.data(), name.size()};
}

std::string label_of(Level level) {
  if (level <= Level::info) return "";
  std::string label = fmt::format("[{}] ", name_of(level));
  for (char& letter : label) letter = static_cast<char>(std::toupper(letter));
  return label;
}

}  // namespace

void LogBlock::add_line(Level level, std::string text) {
  lines_.push_back({level, printable(std::move(text))});
}

std::vector<std::string> LogBlock::lines() const {
  std::vector<std::string> all;
  all.reserve(lines_.size());
  for (const Line& line : lines_) all.push_back(label_of(line.level) + line.text);
  return all;
}

std::string LogBlock::text() const {
  const std::string prefix =
      fmt::format("{:%Y-%m-%d %H:%M:%S}.{:04} [PID={:<5}] ",
                  fmt::localtime(std::chrono::system_clock::to_time_t(time_)),
                  microsecond_of(time_) / 100, getpid());
  std::string text;
  for (const Line& line : lines_) (((text += prefix) += label_of(line.level)) += line.text) += '\n';
  return text;
}

std::string LogBlock::json() const {
  using Json = nlohmann::ordered_json;
  Json common{{"time", fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z",
                                   fmt::gmtime(std::chrono::system_clock::to_time_t(time_)),
                                   microsecond_of(time_))},
              {"pid", getpid()},
              {"level", "info"}};
  if (!request.empty()) common["request"] = request;
  if (host != 0) common["host"] = host;
  if (user != 0) common["user"] = user;

  std::string text;
  for (const Line& line : lines_) {
    Json object = common;
    object["level"] = name_of(line.level);
    std::string_view message = line.text;
    if (const std::string topic = take_topic(message); !topic.empty()) object["topic"] = topic;
    object["message"] = message;
    (text += object.dump(-1, ' ', false, Json::error_handler_t::replace)) += '\n';
  }
  return text;
}

Log::Log(fs::path file) : file_(std::move(file)) { open(); }

void Log::open() const {
  spdlog::file_event_handlers handlers;
  handlers.after_open = [&](const spdlog::filename_t&, std::FILE* stream) {
    std::setvbuf(stream, nullptr, _IONBF, 0);  // A buffer would split a block into several writes.
    struct stat status{};
    fstat(fileno(stream), &status);
    inode_ = status.st_ino;
    // The stock scheduler may run under another account, and serves nobody if it cannot append.
    struct stat folder{};
    if (stat(file_.parent_path().c_str(), &folder) != 0) return;
    mode_t mode = status.st_mode | (folder.st_mode & S_IWGRP);
    // A log is no more public than its folder.
    if ((folder.st_mode & S_IRWXO) == 0) mode &= ~static_cast<mode_t>(S_IRWXO);
    if (mode != status.st_mode) fchmod(fileno(stream), mode);
  };
  spdlog::sink_ptr sink;
  try {
    sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(file_.string(), false, handlers);
  } catch (const spdlog::spdlog_ex& error) {
    fmt::print(stderr, "allot-sched: {}; logging here instead\n", error.what());
    sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
    inode_ = inode_at(file_);
  }
  logger_ = std::make_shared<spdlog::logger>("", std::move(sink));
  logger_->set_formatter(
      std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::local, ""));
}

void Log::add(const LogBlock& block) const {
  constexpr std::size_t worth_a_write = 1U << 16U;
  if (block.empty()) return;
  const std::string text = json_ ? block.json() : block.text();
  std::unique_lock lock(pending_mutex_);
  pending_ += text;
  if (pending_.size() < worth_a_write) return;
  lock.unlock();
  flush();
}

std::string Log::within_space(std::string text) const {
  LogBlock notice;
  if (!has_free_space(file_, space_to_leave_)) {
    if (dropped_lines_ == 0)
      notice.add(Level::critical, "the disk is nearly full, so the log pauses");
    dropped_lines_ += std::ranges::count(std::exchange(text, {}), '\n');
  } else if (dropped_lines_ > 0) {
    notice.add(Level::warn, "{} lines were dropped while the disk was nearly full",
               std::exchange(dropped_lines_, 0));
  }
  if (notice.empty()) return text;
  return (json_ ? notice.json() : notice.text()) + text;
}

void Log::flush() const {
  const std::scoped_lock lock(mutex_);
  std::string text;
  {
    const std::scoped_lock pending(pending_mutex_);
    text.swap(pending_);
  }
  if (!text.empty()) text = within_space(std::move(text));
  if (text.empty()) return;
  if (inode_at(file_) != inode_) open();
  logger_->log(spdlog::level::info, spdlog::string_view_t(text));
}

}  // namespace allot
