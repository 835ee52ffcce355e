// The templates that a submitter supplies. Pure.
//
// A template can name any file on the server, send clients to other servers, fix credit and choose
// the version. So a submitter's may hold only what names its job's own files and gives its figures.
#pragma once

#include <string_view>

#include "project/jobs/input_template.h"
#include "project/results/templates.h"

namespace allot::project {

inline constexpr std::size_t longest_submitted_template = 65536;

// Whether a submitter may have a client give a file that name. The client writes it unescaped, and
// may run where neither case nor a last dot counts. The files that it keeps beside a task include
// one with the volunteer's key.
[[nodiscard]] bool is_harmless_open_name(const std::string& name);

// The outermost element may be left out. Both throw SubmitError, which names what they refuse.
[[nodiscard]] InputTemplate vet_input_template(std::string_view text);
[[nodiscard]] OutputTemplate vet_output_template(std::string_view text);

}  // namespace allot::project
