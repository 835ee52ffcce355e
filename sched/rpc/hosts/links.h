#pragma once

#include <string>

#include "config/project.h"
#include "model/hosts/reply.h"

namespace allot::rpc {

// gui_urls.xml with its macros filled in. The holder of a weak key is never shown the strong one.
[[nodiscard]] std::string personal_links(const config::Project& project, const Account& account,
                                         bool weak);

}  // namespace allot::rpc
