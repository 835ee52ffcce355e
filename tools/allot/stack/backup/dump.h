// A database as SQL, through MariaDB's own programs. Both throw with what the program has said.
#pragma once

#include <functional>
#include <string_view>

#include "base/files.h"
#include "model/settings.h"

namespace allot::stack {

// Its state at one moment, which holds up no other session.
void dump_database(const DatabaseLogin& login, const std::function<void(std::string_view)>& sink);

void load_database(const DatabaseLogin& login, const fs::path& dump);

}  // namespace allot::stack
