// The admin's commands on who may submit. Each prints its result, or throws with a message.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"

namespace allot::cli {

// Without apps it allows all of them, unless it only changes the quota of a submitter.
void allow_user(const Context& context, const std::string& email,
                const std::vector<std::string>& apps, std::optional<double> quota);
void deny_user(const Context& context, const std::string& email,
               const std::vector<std::string>& apps);
void list_submitters(const Context& context);

}  // namespace allot::cli
