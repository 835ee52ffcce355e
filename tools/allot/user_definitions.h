// The commands on volunteers' accounts.
#pragma once

#include "definitions.h"

namespace allot {

struct UserArguments {
  std::string email;
  std::string name;
  std::vector<std::string> apps;
  std::optional<double> quota;
  bool confirmed = false;
};

void define_user_commands(CLI::App& root, const cli::Context& context, UserArguments& args);

}  // namespace allot
