#pragma once

#include <string>

#include "config/project.h"
#include "model/hosts/request.h"

namespace allot::rpc {

struct KeyUpdate {
  bool trusted = true;  // If not, the client would reject every file that we sent.
  std::string key;      // Empty if the client already has it.
  std::string signature;
};

// What brings the client's copy of the code-signing key up to date.
[[nodiscard]] KeyUpdate update_key(const Request& request, const config::Project& project,
                                   bool may_get_work);

}  // namespace allot::rpc
