#pragma once

namespace allot::cli {

// Reads the answer to a question about deleting, and throws unless it is yes.
void require_yes();

}  // namespace allot::cli
