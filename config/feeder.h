#pragma once

#include "config/source_file.h"
#include "model/settings.h"

namespace allot::config {

// Reads the command line of `feeder` or `feeder_user` from the <daemons> of config.xml, which must
// have been parsed as opaque. If every such entry is disabled, those count.
[[nodiscard]] Feeder read_feeder(const xml::Element& daemons, Faults& faults);

}  // namespace allot::config
