#include "benchmark/figures.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allot::benchmark {

Figures median_of(std::span<const Figures> runs) {
  if (runs.empty()) return {};
  Figures medians = runs.front();
  for (std::size_t i = 0; i < medians.size(); ++i) {
    std::vector<double> values;
    for (const Figures& run : runs) values.push_back(run.at(i).second);
    std::ranges::sort(values);
    medians[i].second = (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
  }
  return medians;
}

std::string as_table(const Figures& own, const Figures& rival) {
  std::string table;
  if (!rival.empty()) table = fmt::format("{:>43}{:>12}{:>12}\n", "scheduler", "rival", "ratio");
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto& [name, value] = own[i];
    table += fmt::format("{:<31}{:>12.2f}", name, value);
    if (!rival.empty()) {
      const double other = rival.at(i).second;
      table += fmt::format("{:>12.2f}", other);
      if (other > 0) table += fmt::format("{:>12.2f}", value / other);
    }
    table += '\n';
  }
  return table;
}

std::string as_json(const Figures& own, const Figures& rival) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : own)
    lines.push_back(fmt::format(R"(  "{}": {:.3f})", name, value));
  for (const auto& [name, value] : rival)
    lines.push_back(fmt::format(R"(  "rival_{}": {:.3f})", name, value));
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

}  // namespace allot::benchmark
