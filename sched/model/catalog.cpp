#include "model/catalog.h"

#include <algorithm>

namespace allot {

bool Catalog::has_non_cpu_intensive_app() const {
  return std::ranges::any_of(apps,
                             [](const auto& entry) { return entry.second.non_cpu_intensive; });
}

const App* Catalog::app(AppId id) const {
  const auto found = apps.find(id);
  return found == apps.end() ? nullptr : &found->second;
}

const App* Catalog::app_named(std::string_view name) const {
  for (const auto& [id, app] : apps) {
    if (app.name == name) return &app;
  }
  return nullptr;
}

const AppVersion* Catalog::version(AppId app_id, VersionId id) const {
  const App* owner = app(app_id);
  if (owner == nullptr) return nullptr;
  const auto found = std::ranges::find(owner->versions, id, &AppVersion::id);
  return found == owner->versions.end() ? nullptr : &*found;
}

}  // namespace allot
