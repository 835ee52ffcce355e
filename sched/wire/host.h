#pragma once

#include "base/xml.h"
#include "model/hosts/host.h"

namespace allot::wire {

// Everything but the GPUs. `request` is the <scheduler_request> element.
[[nodiscard]] Host read_host(const xml::Element& request);

}  // namespace allot::wire
