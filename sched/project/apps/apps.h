// Adding apps and their versions. Everything throws with a message for the admin.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/project.h"
#include "db/core/connection.h"
#include "model/catalog.h"
#include "project/apps/bundles.h"

namespace allot::project {

AppId add_app(db::Connection& connection, App app);

class UnknownApp : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[nodiscard]] App find_app(db::Connection& connection, const std::string& name);

// How the life cycle is to treat an app's results. Each is a word or the path of a script, which is
// copied into the project. An empty one stays as it is.
struct Handlers {
  std::string validator;    // "bitwise" or "accept-all"
  std::string checker;      // "none"
  std::string assimilator;  // "results"
  std::optional<bool> adaptive_replication;
  std::optional<int> parallel_scripts;
  bool confirm_scripts = false;  // Believe their rejections, though they have accepted nothing.
};

void set_handlers(db::Connection& connection, const config::Project& project,
                  const std::string& app, const Handlers& wanted);

// The release of BOINC's library that is linked into a program; empty if there is none.
[[nodiscard]] std::string api_version_of(std::string_view program);

// Whether a program tells the client by itself that it has finished.
[[nodiscard]] bool knows_boinc(std::string_view program);

// "1.05" is 105.
[[nodiscard]] int version_number(const std::string& version);

struct NewVersion {
  std::string app;
  std::string version;
  std::string platform;
  std::string plan_class;
  bool beta = false;
  std::vector<fs::path> files;  // The main program first. The others may be folders.
  fs::path wrapper;             // If given, this runs the program.
  bool resumable = false;       // The wrapper keeps its files when a task is restarted.
  NamedFiles libraries;         // The wrapper has the program find these first.
};

// Signs and publishes the files.
VersionId add_version(db::Connection& connection, const config::Project& project,
                      const NewVersion& wanted);

// A version in full, as the stock folder layout can describe one.
struct Release {
  struct File {
    std::string name;
    std::string content;
    std::string logical_name;  // Empty for its own.
    bool main = false;
    bool copied = false;
    std::string signature;          // Made here if empty.
    std::vector<std::string> urls;  // Ours if there are none.
  };

  AppVersion version;
  std::vector<File> files;
  std::string api_version;     // Read from the main program if empty.
  std::string other_elements;  // Finished XML.
};

[[nodiscard]] bool has_version(const App& app, const AppVersion& version);
VersionId publish_release(db::Connection& connection, const config::Project& project,
                          const App& app, const Release& release);

}  // namespace allot::project
