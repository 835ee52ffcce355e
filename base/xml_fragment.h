// Stored pieces of XML that go into a reply as they are.
#pragma once

#include <string>
#include <string_view>

namespace allot::xml {

// Why a client could not read on past it. Empty if it can. A client passes over stray tags between
// the elements that it knows, and the stock tools do store some, so those are no fault.
[[nodiscard]] std::string fault_in_fragment(std::string_view fragment);

}  // namespace allot::xml
