// Numbers and times as the pages and the commands show them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace allot {

// "840", "12,400", "3.1M".
[[nodiscard]] std::string short_count(double count);

// "1 task", "12,400 tasks".
[[nodiscard]] std::string counted(double count, std::string_view noun);

// "0%", "0.4%", "37%".
[[nodiscard]] std::string percentage(double part, double whole);

// "45 s", "12 min", "3.5 h", "2.0 days".
[[nodiscard]] std::string short_time(std::chrono::duration<double> time);

// "840 bytes", "1.5 KB", "3.2 GB", in powers of 1,024.
[[nodiscard]] std::string short_size(double bytes);

// An app version's number: 105 is "1.05".
[[nodiscard]] std::string version_text(int number);

// "2026-03-01 14:05:09 UTC".
[[nodiscard]] std::string utc_time(std::chrono::sys_seconds time);

}  // namespace allot
