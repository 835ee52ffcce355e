#include "simulator/chart.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/format.h"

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

constexpr std::string_view progress_frame =
    R"(<svg xmlns="http://www.w3.org/2000/svg" width="640" height="320" viewBox="0 0 640 320" font-family="sans-serif" font-size="13" fill="#1f2328">
<title>Jobs done over time, under Allot and under the stock rules</title>
<rect width="640" height="320" fill="#ffffff"/>
<rect x="70" y="14" width="12" height="12" fill="#0969da"/><text x="88" y="25">Allot: {allot}</text>
<rect x="230" y="14" width="12" height="12" fill="#9a9fa6"/><text x="248" y="25">Stock rules: {stock}</text>
<text x="{best_x:.0f}" y="298" text-anchor="middle" fill="#1a7f37">best possible: {best}</text>
<path d="M{best_x:.0f} 40V280" stroke="#1a7f37" stroke-dasharray="4 4"/>
<path d="M70 40V280H620" fill="none" stroke="#59636e"/>
<text x="62" y="45" text-anchor="end">{jobs}</text><text x="62" y="284" text-anchor="end">0</text>
<text x="62" y="165" text-anchor="end">jobs</text><text x="620" y="298" text-anchor="end">{span}</text>
<polyline fill="none" stroke="#9a9fa6" stroke-width="2" points="{stock_points}"/>
<polyline fill="none" stroke="#0969da" stroke-width="2" points="{allot_points}"/>
</svg>
)";

// From the first submission.
Seconds last_end(const BatchRecord& record, Seconds BatchRecord::Batch::* time) {
  Seconds end{};
  for (const BatchRecord::Batch& batch : record.batches)
    end = std::max(end, batch.submitted + batch.*time);
  return end - record.batches.front().submitted;
}

std::ptrdiff_t done_after(const BatchRecord& record, Seconds time) {
  std::ptrdiff_t done = 0;
  for (const BatchRecord::Batch& batch : record.batches)
    done += std::ranges::upper_bound(batch.ends, record.batches.front().submitted + time) -
            batch.ends.begin();
  return done;
}

}  // namespace

std::string draw_progress(const BatchRecord& allot, const BatchRecord& stock) {
  constexpr int width = 550;
  const Seconds best = last_end(allot, &BatchRecord::Batch::best_time);
  const Seconds ours = last_end(allot, &BatchRecord::Batch::time);
  const Seconds theirs = last_end(stock, &BatchRecord::Batch::time);
  const Seconds span = std::max(ours, std::min(theirs, 4 * best)) * 1.05;
  const auto jobs = static_cast<double>(
      std::max({done_after(allot, ours), done_after(stock, theirs), std::ptrdiff_t{1}}));
  const auto points_of = [&](const BatchRecord& record) {
    std::string points;
    for (int x = 0; x <= width; x += 2)
      points += fmt::format(
          "{},{:.0f} ", 70 + x,
          280 - (240 * static_cast<double>(done_after(record, span * x / width)) / jobs));
    return points;
  };
  return fmt::format(
      progress_frame, fmt::arg("allot", short_time(ours)), fmt::arg("stock", short_time(theirs)),
      fmt::arg("best", short_time(best)), fmt::arg("best_x", 70 + (width * (best / span))),
      fmt::arg("jobs", short_count(jobs)), fmt::arg("span", short_time(span)),
      fmt::arg("allot_points", points_of(allot)), fmt::arg("stock_points", points_of(stock)));
}

std::string display(const Metric& metric) {
  if (metric.form == Metric::Form::share) return fmt::format("{:.2f}%", 100 * metric.value);
  return fmt::format("{:.{}f}", metric.value, metric.form == Metric::Form::ratio ? 2 : 0);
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
