// The names that would let an input pass for a part of the program.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "project/apps/abilities.h"
#include "project/jobs/job_inputs.h"

namespace allot::project {

// Whether an input at that path in the job's folder would stand where a version has a file or a
// folder. Nobody may submit one. Pure.
[[nodiscard]] bool replaces_own_file(const std::string& path, const Abilities& abilities);

// Why a submitter may not have an input at that path, as a clause. Pure.
[[nodiscard]] std::optional<std::string> hazard_of_input(std::string_view path,
                                                         const Abilities& abilities);

// Throws SubmitError for the first such path or ELF file among a submitter's inputs, at any depth
// of a folder. `places` are those of a template from these inputs on. A name in the admin's own
// template is not checked.
void require_harmless_inputs(std::span<const JobInput> inputs,
                             std::span<const InputTemplate::File* const> places,
                             const Abilities& abilities);

}  // namespace allot::project
