// The `allot` commands. Each prints its result, or throws with a message for the admin.
#pragma once

#include <string>

#include "cli/session.h"
#include "project/apps.h"
#include "project/jobs.h"

namespace allot::cli {

void init(const Context& context, const std::string& url, const std::string& name);
void up(const Context& context);
void down(const Context& context);
void migrate(const Context& context);
void status(const Context& context);
void add_app(const Context& context, const App& app);
void add_version(const Context& context, const project::NewVersion& version);
// `version` is like "1.05". Without one, `target` is a version's id; with one, an app's name.
void deprecate_version(const Context& context, const std::string& target,
                       const std::string& version);
void reset_statistics(const Context& context, const std::string& app, std::int64_t version,
                      std::int64_t host);
void add_user(const Context& context, const std::string& email, const std::string& name);
void submit(const Context& context, const project::Submission& submission);

}  // namespace allot::cli
