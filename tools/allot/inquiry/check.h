#pragma once

#include "cli/output.h"
#include "diagnose/findings/findings.h"

namespace allot::inquiry {

// All of them, found afresh. With a `candidate` for config.xml, only those of the set-up.
[[nodiscard]] diagnose::Findings findings_of(const cli::Context& context,
                                             const fs::path& candidate = {});

[[nodiscard]] cli::Json json_of(const diagnose::Findings& findings);
[[nodiscard]] std::string text_of(const diagnose::Findings& findings);

}  // namespace allot::inquiry
