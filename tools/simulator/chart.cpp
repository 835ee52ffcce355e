#include "simulator/chart.h"

#include <algorithm>

#include <fmt/format.h>

namespace allot::simulator {
namespace {

constexpr std::size_t top = 44;
constexpr std::size_t row_height = 40;
constexpr double longest_bar = 340;
constexpr double bars_start = 210;

constexpr std::string_view frame =
    R"(<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{0}" viewBox="0 0 640 {0}" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>Allot and the stock rules on one simulated fleet</title>
<rect width="640" height="{0}" fill="#ffffff"/>
<rect x="210" y="14" width="12" height="12" fill="#0969da"/><text x="228" y="25">Allot</text>
<rect x="280" y="14" width="12" height="12" fill="#9a9fa6"/><text x="298" y="25">Stock rules</text>
<text x="624" y="25" text-anchor="end" fill="#59636e">Shorter is better</text>
{1}</svg>
)";

std::string bar(const Metric& metric, double largest, std::size_t y, std::string_view colour) {
  const double width = largest > 0 ? longest_bar * metric.value / largest : 0;
  return fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="14" fill="{}"/>)"
                     R"(<text x="{:.1f}" y="{}">{}</text>)"
                     "\n",
                     bars_start, y, std::max(width, 1.0), colour, bars_start + width + 6, y + 12,
                     display(metric));
}

}  // namespace

std::string display(const Metric& metric) {
  return metric.is_share ? fmt::format("{:.2f}%", 100 * metric.value)
                         : fmt::format("{:.0f}", metric.value);
}

std::string draw_svg(const Metrics& allot, const Metrics& stock) {
  std::string rows;
  for (std::size_t i = 0; i < allot.size(); ++i) {
    const std::size_t y = top + (i * row_height);
    const double largest = std::max(allot[i].value, stock[i].value);
    rows += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}{}</text>)"
                        "\n",
                        bars_start - 10, y + 19, allot[i].label,
                        allot[i].lower_is_better ? "" : " (longer is better)");
    rows += bar(allot[i], largest, y, "#0969da") + bar(stock[i], largest, y + 16, "#9a9fa6");
  }
  return fmt::format(frame, top + (allot.size() * row_height) + 4, rows);
}

}  // namespace allot::simulator
