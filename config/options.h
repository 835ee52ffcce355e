// config.xml and config_aux.xml. docs/reference/options.md describes each option.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/diagnosis_options.h"
#include "config/project_options.h"
#include "config/source_file.h"
#include "model/hosts/reply.h"
#include "model/settings.h"

namespace allot::config {

struct Options : ProjectOptions, DiagnosisOptions {
  Seconds maintenance_delay{3600};
  Seconds next_rpc_delay{};
  Settings scheduling;
  Switches switches;
  int announced_client_version = 0;
  int upgrade_deadline = 0;
  bool deliver_messages = false;
  bool collect_time_stats = false;
  std::string mirrored_url;
  int most_mirrors = 0;
};

[[nodiscard]] std::vector<std::string_view> option_names();

// The children of a <config> element, wherever it stands.
[[nodiscard]] Options read_options(const xml::Element& config, SourceFile& file,
                                   const Options* last_good = nullptr);

// A value of the wrong type adds a fault, and is as in `last_good` or else the default. Both throw
// Unusable for a file whose structure is broken.
[[nodiscard]] Options read_config(std::string_view text, Faults& faults,
                                  const Options* last_good = nullptr);
void read_config_aux(std::string_view text, Settings& settings, Faults& faults);

}  // namespace allot::config
