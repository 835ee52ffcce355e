// config.xml and config_aux.xml. docs/configuration.md describes each option.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/source_file.h"
#include "model/settings.h"

namespace allot::config {

struct LogOptions {
  int level = 3;  // 1 errors, 2 warnings, 3 requests.
  bool send = false;
  bool send_job = false;
  bool version_select = false;
  bool handle_results = false;
  bool resend = false;
  bool quota = false;
  bool prefs = false;
  bool user_messages = false;
};

struct Options {
  std::string master_url;
  std::string long_name;
  DatabaseLogin database;
  std::string key_dir = "keys";
  std::string download_dir = "download";
  std::string download_url;
  int fanout = 0;
  Seconds maintenance_delay{3600};
  Seconds next_rpc_delay{};
  Settings scheduling;
  LogOptions log;
};

[[nodiscard]] std::vector<std::string_view> option_names();

// The children of a <config> element, wherever it stands.
[[nodiscard]] Options read_options(const xml::Element& config, SourceFile& file);

// A value of the wrong type keeps its default and adds a fault. Both throw Unusable for a file
// whose structure is broken.
[[nodiscard]] Options read_config(std::string_view text, Faults& faults);
void read_config_aux(std::string_view text, Settings& settings, Faults& faults);

}  // namespace allot::config
