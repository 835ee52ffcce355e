// Preferences come from web forms and from other projects. What cannot be read keeps its default.
//
// If a document has a <venue> of the given name only that applies, with nothing inherited.
// Otherwise what stands outside all venues does.
#pragma once

#include <string>
#include <string_view>

#include "model/preferences.h"

namespace allot::wire {

[[nodiscard]] PreferencesDocument preferences_document(std::string xml);

[[nodiscard]] ComputingPreferences read_computing_preferences(std::string_view xml,
                                                              std::string_view venue);

[[nodiscard]] ProjectPreferences read_project_preferences(std::string_view xml,
                                                          std::string_view venue);

}  // namespace allot::wire
