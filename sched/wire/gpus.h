#pragma once

#include <optional>
#include <string_view>

#include "base/xml.h"
#include "model/hosts/request.h"

namespace allot::wire {

// Appends the cards of a <coprocs> element to the request's host, and what each asks for to its
// demands, which must already hold the CPU's.
void read_gpus(const xml::Element& coprocs, Request& request);

[[nodiscard]] OpenCl read_opencl(const xml::Element& device);

// The resource that a <coproc> of an app version names.
[[nodiscard]] std::optional<Resource> resource_named(std::string_view type, const Host& host);

}  // namespace allot::wire
