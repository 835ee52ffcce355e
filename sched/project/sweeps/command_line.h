// Between a list of arguments and one line of text. Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace allot::project {

using Arguments = std::vector<std::string>;

// As a POSIX shell splits and unquotes words. Nothing is expanded, and there are no operators or
// comments. Throws SubmitError for a quote that is not closed.
[[nodiscard]] Arguments shell_words(std::string_view line);

// The line that such a shell splits into the program and those arguments.
[[nodiscard]] std::string shell_line(const std::string& program, const Arguments& arguments);

// As the BOINC client on Unix splits a job's command line. A quote counts only at a word's start.
[[nodiscard]] Arguments client_words(std::string_view line);

// The line that the client splits into those arguments, also after a restart. Throws
// std::invalid_argument, with the argument and the reason, if there is none. Windows hands the line
// to the program unsplit, which takes double quotes for its own.
[[nodiscard]] std::string client_line(const Arguments& arguments, bool for_windows);

// Whether a client keeps the text as it is. It writes its state file without escaping anything.
[[nodiscard]] bool survives_client_state(std::string_view text);

}  // namespace allot::project
