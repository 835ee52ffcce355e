// Numbers, times and names as the pages and the commands show them.
#pragma once

#include <string>
#include <string_view>

#include "model/catalog.h"
#include "model/plan.h"

namespace allot::service {

// "840", "12,400", "3.1M".
[[nodiscard]] std::string short_count(double count);

// "1 task", "12,400 tasks".
[[nodiscard]] std::string counted(double count, std::string_view noun);

// "0%", "0.4%", "37%".
[[nodiscard]] std::string percentage(double part, double whole);

// "45 s", "12 min", "3.5 h", "2.0 days".
[[nodiscard]] std::string short_time(Seconds time);

// "2026-03-01 14:05:09 UTC".
[[nodiscard]] std::string utc_time(TimePoint time);

// "AV#32", or "anonymous version 105".
[[nodiscard]] std::string version_label(const Candidate& candidate);

// "1.05 x86_64-pc-linux-gnu avx2".
[[nodiscard]] std::string build_name(int number, std::string_view platform,
                                     std::string_view plan_class);

// "the benchmark", "the host's reports".
[[nodiscard]] std::string_view source_name(SpeedSource source);

}  // namespace allot::service
