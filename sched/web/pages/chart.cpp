#include "web/pages/chart.h"

#include <algorithm>
#include <cmath>

#include <fmt/chrono.h>

#include "base/format.h"

namespace allot::web {
namespace {

// The drawing is one unit wide for each step, and this high.
constexpr double plot_height = 100;

// A round number, with a whole half, that no value exceeds.
double ceiling_of(std::span<const Series> series, double least) {
  double highest = std::max(2.0, least);
  for (const Series& one : series) {
    for (const auto& [time, value] : one.values) highest = std::max(highest, value);
  }
  const double unit = std::pow(10, std::floor(std::log10(highest)));
  for (const double multiple : {1, 2, 3, 4, 6, 8}) {
    const double top = multiple * unit;
    if (top >= highest && std::fmod(top, 2) == 0) return top;
  }
  return 10 * unit;
}

std::string moment(const TimeAxis& axis, int index) {
  const std::tm time = fmt::gmtime(number(axis.at(index)));
  if (axis.step * axis.steps < std::chrono::minutes{10}) return fmt::format("{:%H:%M:%S}", time);
  return axis.step * axis.steps > one_day ? fmt::format("{:%a %H:%M}", time)
                                          : fmt::format("{:%H:%M}", time);
}

Json tooltips(const TimeAxis& axis, std::span<const Series> series) {
  Json tips = Json::array();
  for (int i = 0; i < axis.steps; ++i) {
    std::string text = moment(axis, i) + " UTC";
    for (const Series& one : series) {
      if (const auto found = one.values.find(axis.at(i)); found != one.values.end())
        text += fmt::format("\n{}: {}", one.name, short_count(found->second));
    }
    tips.push_back({{"x", i}, {"text", text}});
  }
  return tips;
}

Json drawn(std::string_view sort, const Series& series, const std::string& outline) {
  return {{"classes", fmt::format("{} {}", sort, series.colour)}, {"outline", outline}};
}

Json framed(const TimeAxis& axis, std::span<const Series> series, double top, const Json& paths) {
  Json legend;
  std::string names;
  for (const Series& one : series) {
    legend.push_back({{"colour", one.colour}, {"name", one.name}});
    names += fmt::format("{}{}", names.empty() ? "" : " and ", one.name);
  }
  Json times;
  for (int quarter = 0; quarter < 4; ++quarter)
    times.push_back(moment(axis, axis.steps * quarter / 4));
  return {{"top", short_count(top)}, {"middle", short_count(top / 2)},
          {"steps", axis.steps},     {"names", names},
          {"paths", paths},          {"tips", tooltips(axis, series)},
          {"times", times},          {"legend", legend}};
}

}  // namespace

Json bar_chart(const TimeAxis& axis, std::span<const Series> series) {
  const double top = ceiling_of(series, 0);
  double width = 0.86;
  Json drawing;
  for (const Series& one : series) {
    std::string path;
    for (const auto& [time, value] : one.values) {
      const double left = static_cast<double>((time - axis.start) / axis.step) + ((1 - width) / 2);
      path += fmt::format("M{0:.2f} {1}v-{2:.1f}h{3:.2f}V{1}z", left, plot_height,
                          plot_height * value / top, width);
    }
    drawing.push_back(drawn("bars", one, path));
    width /= 2;
  }
  return framed(axis, series, top, drawing);
}

Json line_chart(const TimeAxis& axis, std::span<const Series> series, double least_top) {
  const double top = ceiling_of(series, least_top);
  Json drawing;
  for (const Series& one : series) {
    if (one.values.empty()) continue;
    const auto x = [&](TimePoint time) {
      return static_cast<double>((time - axis.start) / axis.step);
    };
    const auto y = [&](double value) { return plot_height * (1 - (value / top)); };
    const auto& [first, first_value] = *one.values.begin();
    std::string path = fmt::format("M{} {:.1f}", x(first), y(first_value));
    for (const auto& [time, value] : one.values)
      path += fmt::format("L{} {:.1f}", x(time) + 0.5, y(value));
    drawing.push_back(drawn("area", one, fmt::format("{}h.5V{}H{}z", path, plot_height, x(first))));
    drawing.push_back(drawn("line", one, path + "h.5"));
  }
  return framed(axis, series, top, drawing);
}

}  // namespace allot::web
