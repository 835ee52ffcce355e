// Preferences come from web forms and from other projects. What cannot be read keeps its default.
//
// If a document has a <venue> of the given name only that applies, with nothing inherited.
// Otherwise what stands outside all venues does.
#pragma once

#include <string>
#include <string_view>

#include "model/hosts/preferences.h"

namespace allot::wire {

[[nodiscard]] PreferencesDocument preferences_document(std::string xml);

// Whether a host's computing preferences can stand in replies and on web pages as they are.
[[nodiscard]] bool is_one_element(const PreferencesDocument& preferences);

[[nodiscard]] ComputingPreferences read_computing_preferences(std::string_view xml,
                                                              std::string_view venue);

[[nodiscard]] ProjectPreferences read_project_preferences(std::string_view xml,
                                                          std::string_view venue);

}  // namespace allot::wire
