// The protocol sends durations, amounts of work, speeds and row ids all as bare numbers. They get
// their types at the edge, so that the compiler checks the arithmetic everywhere else.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <type_traits>

namespace allot {

template <class Tag>
struct Quantity {
  double value = 0;

  friend auto operator<=>(const Quantity&, const Quantity&) = default;
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.value + b.value}; }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
  friend constexpr Quantity operator*(Quantity a, double k) { return {a.value * k}; }
  friend constexpr Quantity operator/(Quantity a, double k) { return {a.value / k}; }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.value / b.value; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
};

using Seconds = std::chrono::duration<double>;
using TimePoint = std::chrono::sys_seconds;
using Bytes = Quantity<struct BytesTag>;
using Fpops = Quantity<struct FpopsTag>;          // An amount of computing.
using Flops = Quantity<struct FlopsTag>;          // A speed.
using Instances = Quantity<struct InstancesTag>;  // CPUs or GPUs, possibly fractional.
using InstanceSeconds = Quantity<struct InstanceSecondsTag>;

constexpr Seconds operator/(Fpops work, Flops speed) { return Seconds{work.value / speed.value}; }
constexpr InstanceSeconds operator*(Instances n, Seconds t) { return {n.value * t.count()}; }
constexpr Seconds operator/(InstanceSeconds work, Instances n) {
  return Seconds{work.value / n.value};
}

inline constexpr Bytes megabyte{1024.0 * 1024};
inline constexpr Bytes gigabyte = megabyte * 1024;
inline constexpr Seconds one_day = std::chrono::days{1};

// An absurd span is cut to 30,000 years, and so cannot overflow.
constexpr TimePoint later(TimePoint time, Seconds by) {
  constexpr Seconds longest{1e12};
  return time + std::chrono::duration_cast<std::chrono::seconds>(std::clamp(by, -longest, longest));
}

// Zero, which is what `HostId{}` gives, means "none" in all of them, as in the stock tables.
enum class AppId : std::int64_t {};
enum class HostId : std::int64_t {};
enum class ResultId : std::int64_t {};
enum class UserId : std::int64_t {};
enum class VersionId : std::int64_t {};
enum class WorkunitId : std::int64_t {};

template <class Enum>
  requires std::is_enum_v<Enum>
constexpr auto number(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

constexpr std::int64_t number(TimePoint time) { return time.time_since_epoch().count(); }

// A client's version as one number: 7.20.5 is 72005.
constexpr int client_version(int major, int minor, int release) {
  return (major * 10000) + (minor * 100) + release;
}

// Limits may leave out the release: 720 means 7.20.0.
constexpr int full_client_version(int limit) { return limit < 10000 ? limit * 100 : limit; }

}  // namespace allot
