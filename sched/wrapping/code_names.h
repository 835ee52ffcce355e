// The names by which loaders and interpreters find code without being told of it.
#pragma once

#include <string_view>

namespace allot::wrapping {

// Whether a file or folder of that name may be taken for a library, a module or a start-up file.
// The name has no slash, and letter case does not matter.
[[nodiscard]] bool is_code_name(std::string_view name);

}  // namespace allot::wrapping
