// The commands that make a project, run its servers and back it up.
#pragma once

#include "definitions.h"

namespace allot {

struct SiteArguments {
  cli::NewProject project;
  std::optional<int> clients;
  bool foreground = false;
  fs::path backup;
  fs::path folder;
  cli::DatabaseChoice database;
};

void define_site_commands(CLI::App& root, const cli::Context& context, SiteArguments& args);

}  // namespace allot
