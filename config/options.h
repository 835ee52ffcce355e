// config.xml and config_aux.xml. docs/configuration.md describes each option.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/diagnosis_options.h"
#include "config/project_options.h"
#include "config/source_file.h"
#include "model/settings.h"

namespace allot::config {

struct Options : ProjectOptions, DiagnosisOptions {
  Seconds maintenance_delay{3600};
  Seconds next_rpc_delay{};
  Settings scheduling;
};

[[nodiscard]] std::vector<std::string_view> option_names();

// The children of a <config> element, wherever it stands.
[[nodiscard]] Options read_options(const xml::Element& config, SourceFile& file);

// A value of the wrong type keeps its default and adds a fault. Both throw Unusable for a file
// whose structure is broken.
[[nodiscard]] Options read_config(std::string_view text, Faults& faults);
void read_config_aux(std::string_view text, Settings& settings, Faults& faults);

}  // namespace allot::config
