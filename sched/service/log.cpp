#include "service/log.h"

#include <chrono>
#include <cstdio>

#include <fmt/chrono.h>
#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

namespace allot::service {
namespace {

spdlog::sink_ptr open_sink(const fs::path& file) {
  spdlog::file_event_handlers handlers;
  handlers.after_open = [](const spdlog::filename_t&, std::FILE* stream) {
    std::setvbuf(stream, nullptr, _IONBF, 0);  // A buffer would split a block into several writes.
  };
  try {
    return std::make_shared<spdlog::sinks::basic_file_sink_mt>(file.string(), false, handlers);
  } catch (const spdlog::spdlog_ex& error) {
    fmt::print(stderr, "allot-sched: {}; logging here instead\n", error.what());
    return std::make_shared<spdlog::sinks::stderr_sink_mt>();
  }
}

}  // namespace

LogBlock::LogBlock() {
  using namespace std::chrono;
  const auto now = system_clock::now();
  const auto fraction = duration_cast<microseconds>(now - floor<seconds>(now)).count() / 100;
  prefix_ = fmt::format("{:%Y-%m-%d %H:%M:%S}.{:04} [PID={:<5}] ",
                        fmt::localtime(system_clock::to_time_t(now)), fraction, getpid());
}

void LogBlock::add_line(std::string_view line) {
  text_ += prefix_;
  for (const char c : line) text_ += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  text_ += '\n';
}

Log::Log(const fs::path& file) : logger_(std::make_shared<spdlog::logger>("", open_sink(file))) {
  logger_->set_formatter(
      std::make_unique<spdlog::pattern_formatter>("%v", spdlog::pattern_time_type::local, ""));
}

void Log::write(const LogBlock& block) const {
  if (!block.text().empty()) logger_->log(spdlog::level::info, spdlog::string_view_t(block.text()));
}

}  // namespace allot::service
