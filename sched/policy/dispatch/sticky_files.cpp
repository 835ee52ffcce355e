#include "policy/dispatch/sticky_files.h"

#include <algorithm>

namespace allot::policy {

StickyFiles sort_files(const Request& request, const Locality& locality,
                       std::span<const Pattern> to_delete, std::uint64_t seed) {
  // With no list, the stock rule would strip every host of every file.
  const bool listed =
      locality.is_on() && !(locality.workunit_files.empty() && locality.sticky_files.empty());
  StickyFiles files;
  for (const std::string& name : request.files) {
    const bool doomed = any_found_in(to_delete, name);
    if (!doomed && (!listed || any_found_in(locality.workunit_files, name))) {
      files.attracting.push_back(name);
    } else {
      (!doomed && any_found_in(locality.sticky_files, name) ? files.kept : files.unwanted)
          .push_back(name);
    }
  }
  std::ranges::sort(files.attracting);
  if (!locality.sorted_order && !files.attracting.empty()) {
    const auto start = static_cast<std::ptrdiff_t>((seed >> 32U) % files.attracting.size());
    std::ranges::rotate(files.attracting, files.attracting.begin() + start);
  }
  return files;
}

std::string file_to_sacrifice(const StickyFiles& files, const Plan& plan, HostId host) {
  const auto lacked_disk = [](const Fill& fill) {
    return fill.stopped_by && fill.stopped_by->reason == Reason::disk;
  };
  std::vector<std::string> names = files.attracting;
  names.insert(names.end(), files.kept.begin(), files.kept.end());
  if (names.empty() || !plan.tasks.empty() || std::ranges::none_of(plan.fills, lacked_disk))
    return {};
  std::ranges::sort(names);
  return names[static_cast<std::size_t>(number(host)) % names.size()];
}

}  // namespace allot::policy
