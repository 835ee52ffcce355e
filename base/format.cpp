#include "base/format.h"

#include <cmath>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace allot {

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

std::string short_time(std::chrono::duration<double> time) {
  constexpr std::chrono::days one_day{1};
  const double seconds = time.count();
  if (time >= 2 * one_day) return fmt::format("{:.1f} days", time / one_day);
  if (seconds >= 6000) return fmt::format("{:.1f} h", seconds / 3600);
  if (seconds >= 120) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.{}f} s", seconds, seconds > 0 && seconds < 1 ? 2 : 0);
}

std::string short_size(double bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  std::size_t steps = 0;
  constexpr std::string_view prefixes = "KMGT";
  for (; bytes >= 1024 && steps < prefixes.size(); ++steps) bytes /= 1024;
  return fmt::format("{:g} {}B", std::round(bytes * 10) / 10, prefixes[steps - 1]);
}

std::string version_text(int number) { return fmt::format("{}.{:02}", number / 100, number % 100); }

std::string utc_time(std::chrono::sys_seconds time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(time.time_since_epoch().count()));
}

}  // namespace allot
