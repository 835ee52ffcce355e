#pragma once

#include <optional>

#include "model/catalog.h"
#include "model/jobs/sendable_result.h"
#include "model/reservations/dedicated_hosts.h"

namespace allot::policy {

[[nodiscard]] Credentials credentials_of(const SendableResult& job, const Catalog& catalog);

// Its priority, and a point for each minute that it has waited.
[[nodiscard]] std::int64_t rank_of(const SendableResult& job, TimePoint now);

[[nodiscard]] bool matches(const AccessEntry& entry, const Credentials& credentials,
                           const DedicatedHosts& dedicated_hosts);

// Nothing if the reservation does not admit the job.
[[nodiscard]] std::optional<Affinity> affinity_of(const StandingReservation& reservation,
                                                  const Credentials& credentials,
                                                  const DedicatedHosts& dedicated_hosts);

}  // namespace allot::policy
