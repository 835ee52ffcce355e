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
double ceiling_of(std::span<const Series> series) {
  double highest = 2;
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
  return axis.step * axis.steps > one_day ? fmt::format("{:%a %H:%M}", time)
                                          : fmt::format("{:%H:%M}", time);
}

// Invisible columns that give a step's figures to the pointer.
Html tooltips(const TimeAxis& axis, std::span<const Series> series) {
  Html columns;
  for (int i = 0; i < axis.steps; ++i) {
    std::string text = moment(axis, i) + " UTC";
    for (const Series& one : series) {
      if (const auto found = one.values.find(axis.at(i)); found != one.values.end())
        text += fmt::format("\n{}: {}", one.name, short_count(found->second));
    }
    columns += Html("<rect class='tip' x='{}' width='1' height='{}'><title>{}</title></rect>", i,
                    plot_height, text);
  }
  return columns;
}

Html framed(const TimeAxis& axis, std::span<const Series> series, const Html& drawing) {
  Html legend;
  std::string names;
  for (const Series& one : series) {
    legend += Html("<span><i class='{}'></i>{}</span>", one.colour, one.name);
    names += fmt::format("{}{}", names.empty() ? "" : " and ", one.name);
  }
  Html times;
  for (int quarter = 0; quarter < 4; ++quarter)
    times += Html("<span>{}</span>", moment(axis, axis.steps * quarter / 4));
  const double top = ceiling_of(series);
  return Html(
      "<div class='chart'><div class='scale'><span>{0}</span><span>{1}</span><span>0</span></div>"
      "<svg viewBox='0 0 {2} {3}' preserveAspectRatio='none' role='img' aria-label='{4} over time'>"
      "<path class='grid' d='M0 0H{2}M0 50H{2}M0 100H{2}'/>{5}{6}</svg>"
      "<div class='times'>{7}</div></div><p class='legend'>{8}</p>",
      short_count(top), short_count(top / 2), axis.steps, plot_height, names, drawing,
      tooltips(axis, series), times, legend);
}

}  // namespace

Html bar_chart(const TimeAxis& axis, std::span<const Series> series) {
  const double top = ceiling_of(series);
  double width = 0.86;
  Html drawing;
  for (const Series& one : series) {
    std::string path;
    for (const auto& [time, value] : one.values) {
      const double left = static_cast<double>((time - axis.start) / axis.step) + ((1 - width) / 2);
      path += fmt::format("M{0:.2f} {1}v-{2:.1f}h{3:.2f}V{1}z", left, plot_height,
                          plot_height * value / top, width);
    }
    drawing += Html("<path class='bars {}' d='{}'/>", one.colour, path);
    width /= 2;
  }
  return framed(axis, series, drawing);
}

Html line_chart(const TimeAxis& axis, std::span<const Series> series) {
  const double top = ceiling_of(series);
  Html drawing;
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
    drawing +=
        Html("<path class='area {0}' d='{1}h.5V{2}H{3}z'/><path class='line {0}' d='{1}h.5'/>",
             one.colour, path, plot_height, x(first));
  }
  return framed(axis, series, drawing);
}

}  // namespace allot::web
