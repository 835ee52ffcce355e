// The `allot` commands. Each prints its result, or throws with a message for the admin.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "project/apps/apps.h"

namespace allot::cli {

// The project and its servers.

struct DatabaseChoice {
  DatabaseLogin login{"", "boinc", "boinc"};  // Without a host, a private one.
  fs::path password_file;
};

struct NewProject {
  std::string url;
  std::string name = "Allot project";
  DatabaseChoice database;
  std::string web_server;
  std::string listen;
  fs::path certificate;
  fs::path key;
  std::string acme_server;
  std::string acme_email;
};

void init(const Context& context, const NewProject& wanted);
void up(const Context& context, std::optional<int> clients, bool foreground);
void down(const Context& context);
void keep(const Context& context);
void print_site(const Context& context);
void back_up(const Context& context, const fs::path& file);
void restore(const Context& context, const fs::path& file, const fs::path& folder,
             const DatabaseChoice& database);
void migrate(const Context& context);
void drop_tables(const Context& context, bool confirmed);

// Apps and versions.

#ifdef __aarch64__
inline constexpr const char* own_platform = "aarch64-unknown-linux-gnu";
#else
inline constexpr const char* own_platform = "x86_64-pc-linux-gnu";
#endif

struct Staging {
  std::optional<double> share;
  bool automatic = false;

  [[nodiscard]] bool is_wanted() const { return share || automatic; }
};

// Stores it, and returns what is to be said of that.
std::string stage_version(Session& session, const std::string& app, int version_number,
                          const Staging& wanted);

struct VersionRequest : project::NewVersion {
  Staging staging;
  bool bare = false;  // Even a program that knows nothing of BOINC gets no wrapper.
  bool without_libraries = false;
};

// With files, `first` becomes its version 1.00.
void add_app(const Context& context, const App& app, const project::Handlers& handlers,
             VersionRequest first);
void set_app(const Context& context, const std::string& app, const project::Handlers& handlers);
// Without a number, `app` is a folder of the stock layout, or empty for all of apps/.
void add_version(const Context& context, const VersionRequest& wanted);
// `version` is like "1.05". Without one, `target` is a version's id; with one, an app's name.
void deprecate_version(const Context& context, const std::string& target,
                       const std::string& version, bool recall);
void restore_version(const Context& context, const std::string& target, const std::string& version);
void roll_out(const Context& context, const std::string& app, const std::string& version,
              const Staging& wanted);
void reset_statistics(const Context& context, const std::string& app, std::int64_t version,
                      std::int64_t host);

}  // namespace allot::cli
