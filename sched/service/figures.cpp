#include "service/figures.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace allot::service {

std::string short_count(double count) {
  if (count >= 1e9) return fmt::format("{:.1f}G", count / 1e9);
  if (count >= 1e6) return fmt::format("{:.1f}M", count / 1e6);
  return fmt::format("{}", fmt::group_digits(std::llround(count)));
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", short_count(count), noun, count == 1 ? "" : "s");
}

std::string percentage(double part, double whole) {
  const double share = whole > 0 ? 100 * part / whole : 0;
  return fmt::format("{:.{}f}%", share, share > 0 && share < 9.95 ? 1 : 0);
}

std::string short_time(Seconds time) {
  const double seconds = time.count();
  if (time >= 2 * one_day) return fmt::format("{:.1f} days", time / one_day);
  if (seconds >= 6000) return fmt::format("{:.1f} h", seconds / 3600);
  if (seconds >= 120) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.{}f} s", seconds, seconds > 0 && seconds < 1 ? 2 : 0);
}

std::string utc_time(TimePoint time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(number(time)));
}

std::string version_label(const Candidate& candidate) {
  const std::string variant =
      candidate.variant != nullptr ? " variant " + candidate.variant->name : "";
  if (candidate.version != nullptr) return fmt::format("AV#{}{}", number(candidate.id), variant);
  return fmt::format("anonymous version {}{}", candidate.number(), variant);
}

std::string build_name(int number, std::string_view platform, std::string_view plan_class) {
  return fmt::format("{}.{:02} {}{}{}", number / 100, number % 100, platform,
                     plan_class.empty() ? "" : " ", plan_class);
}

std::string_view source_name(SpeedSource source) {
  static constexpr std::array names{"the benchmark",
                                    "app_info.xml",
                                    "the version's statistics",
                                    "hosts like this one",
                                    "the host's previous version",
                                    "the host's APR",
                                    "the host's reports"};
  return names.at(number(source));
}

}  // namespace allot::service
