// The files of a project folder that the scheduler reads.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "config/aux_config.h"
#include "config/options.h"
#include "config/reservations/reservations.h"
#include "model/plan_class.h"

namespace allot::config {

// A key that the project has replaced, with the signatures by which it vouches for the new one.
struct FormerKey {
  std::string key;
  std::string signature;           // For clients before 7.
  std::string stripped_signature;  // For later ones, which trim the key before they check it.
};

struct Project {
  fs::path directory;
  Options options;
  std::optional<PlanClassFile> plan_classes;
  std::string code_sign_key;
  std::vector<FormerKey> former_keys;
  Faults faults;
  AuxConfig aux;
  std::shared_ptr<const ReservationsFile> reservations;  // Null if there is no such file.

  std::string config;  // The text of config.xml. It holds passwords.

  // Paths in config.xml are relative to the project's folder.
  [[nodiscard]] fs::path key_file(std::string_view name) const {
    return directory / options.key_dir / name;
  }
};

// BOINC_PROJECT_DIR; else whichever of "." and ".." holds config.xml; else ".".
[[nodiscard]] fs::path find_project_directory();

// "log_<short host name>" in the project's folder.
[[nodiscard]] fs::path log_directory(const fs::path& project);

// Throws if config.xml, config_aux.xml or the public key is missing or unusable. What has a
// lesser fault stays as it is in `last_good`.
[[nodiscard]] Project load_project(const fs::path& directory, const Project* last_good = nullptr);

// The same with that text in place of config.xml, and without the keys.
[[nodiscard]] Project load_settings(const fs::path& directory, std::string_view config,
                                    const Project* last_good = nullptr);
void load_keys(Project& project);

// Each changes whenever one of those files does.
[[nodiscard]] std::string settings_fingerprint(const fs::path& directory);
[[nodiscard]] std::string keys_fingerprint(const Project& project);

// The same for the files that have to be looked for, which takes longer.
[[nodiscard]] std::string folders_fingerprint(const fs::path& directory);

}  // namespace allot::config
