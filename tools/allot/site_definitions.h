// The commands that make a project and run its servers.
#pragma once

#include "definitions.h"

namespace allot {

struct SiteArguments {
  cli::NewProject project;
  std::optional<int> clients;
  bool foreground = false;
};

void define_site_commands(CLI::App& root, const cli::Context& context, SiteArguments& args);

}  // namespace allot
