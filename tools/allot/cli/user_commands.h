// The commands on volunteers' accounts.
#pragma once

#include <string>

#include "cli/session.h"

namespace allot::cli {

void add_user(const Context& context, const std::string& email, const std::string& name);
void trust_user(const Context& context, const std::string& email, bool trusted);
// `text` is empty for all of them.
void list_users(const Context& context, const std::string& text);
void reset_key(const Context& context, const std::string& email);
void delete_user(const Context& context, const std::string& email, bool confirmed);

}  // namespace allot::cli
