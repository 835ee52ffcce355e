#include "observe/names.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/format.h"

namespace allot::observe {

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

std::string version_name(const App& app, const AppVersion& version) {
  const bool has_twin = std::ranges::any_of(app.versions, [&](const AppVersion& other) {
    return other.number == version.number && other.platform != version.platform;
  });
  return fmt::format("{} {}{}{}{}{}", app.name, version_text(version.number),
                     version.plan_class.empty() ? "" : " ", version.plan_class,
                     has_twin ? " for " : "", has_twin ? version.platform : "");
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

}  // namespace allot::observe
