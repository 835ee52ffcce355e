// The process that looks after a project's servers between `allot up` and `allot down`.
//
// It starts a server again that has ended, rotates the logs, keeps the folders private, and renews
// the certificate. A project has one keeper: the process that run/keeper.pid names.
#pragma once

#include "base/subprocess.h"
#include "config/project.h"

namespace allot::stack {

// The keeper goes by the settings with which `allot up` last started the servers, so an edit of
// config.xml that is half done cannot stop them from coming back.
void note_settings_in_force(const config::Project& project);

// In the background. The process runs `allot keep`.
[[nodiscard]] Process start_keeper(const fs::path& directory);

// From now on SIGTERM, SIGINT and SIGHUP wait for keep_servers(), and do not end the process.
void hold_ending_signals();

// Returns when one of those signals comes, or when this process is no longer the keeper.
void keep_servers(const fs::path& directory);

}  // namespace allot::stack
