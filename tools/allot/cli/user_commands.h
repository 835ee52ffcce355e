// The commands on volunteers' accounts.
#pragma once

#include <string>

#include "cli/session.h"

namespace allot::cli {

void add_user(const Context& context, const std::string& email, const std::string& name);
void trust_user(const Context& context, const std::string& email, bool trusted);

}  // namespace allot::cli
