#include "policy/rollouts/figures.h"

#include <algorithm>

namespace allot::policy {
namespace {

// Of those that are above 0.
double middle_figure(std::vector<double> figures) {
  std::erase(figures, 0.0);
  std::ranges::sort(figures);
  return figures.empty() ? 0
                         : (figures[figures.size() / 2] + figures[(figures.size() - 1) / 2]) / 2;
}

double speed_on(const TrackRecord& record, VersionId version) {
  std::vector<double> speeds;
  for (const TrackRecord::Entry& task : record.tasks) {
    if (task.version == version) speeds.push_back(task.speed.value);
  }
  return middle_figure(std::move(speeds));
}

}  // namespace

VersionFigures figures_of(VersionId version, std::span<const TrackRecord> records) {
  using enum TrackRecord::Fate;
  VersionFigures figures;
  std::vector<double> speeds;
  for (const TrackRecord& record : records) {
    speeds.push_back(speed_on(record, version));
    for (const TrackRecord::Entry& task : record.tasks) {
      if (task.version != version || task.fate == running) continue;
      ++figures.finished;
      if (task.fate == error) ++figures.errors;
      if (task.fate == valid || task.fate == invalid) ++figures.checked;
      if (task.fate == invalid) ++figures.invalid;
    }
  }
  figures.speed = {middle_figure(std::move(speeds))};
  return figures;
}

double relative_speed(VersionId version, VersionId other, std::span<const TrackRecord> records) {
  std::vector<double> ratios;
  for (const TrackRecord& record : records) {
    if (const double theirs = speed_on(record, other); theirs > 0)
      ratios.push_back(speed_on(record, version) / theirs);
  }
  return middle_figure(std::move(ratios));
}

}  // namespace allot::policy
