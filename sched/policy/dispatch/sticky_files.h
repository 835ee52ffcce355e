// The files that a host keeps between jobs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/plan.h"
#include "model/settings.h"

namespace allot::policy {

struct StickyFiles {
  std::vector<std::string> attracting;  // Jobs that use them are preferred, in this order.
  std::vector<std::string> kept;
  std::vector<std::string> unwanted;
};

// `seed` picks where the order starts, so that hosts with the same files do not all go for one.
[[nodiscard]] StickyFiles sort_files(const Request& request, const Locality& locality,
                                     std::span<const Pattern> to_delete, std::uint64_t seed);

// The file to give up, if the plan is empty for want of disk space. Empty otherwise. A host that
// asks again is told the same one.
[[nodiscard]] std::string file_to_sacrifice(const StickyFiles& files, const Plan& plan,
                                            HostId host);

}  // namespace allot::policy
