// When hosts, versions, jobs and stages count as being in trouble. docs/reference/findings.md has
// these rules in words.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/catalog.h"
#include "model/health.h"
#include "model/settings.h"

namespace allot::policy {

[[nodiscard]] bool is_error(const Ending& ending);  // An abort is none.
[[nodiscard]] bool is_invalid(const Ending& ending);

// New tasks may still be sent with it.
[[nodiscard]] bool has_current_version(const Ending& ending, const Catalog& catalog);

// Wherever there are `tasks`, the one that was reported last comes first.
[[nodiscard]] Failing is_failing(std::span<const PastTask> tasks, const Catalog& catalog);

struct Trouble {
  int bad = 0;
  int of = 0;
  bool is_total = false;  // Next to nothing succeeds.
  PastTask example;
};

[[nodiscard]] std::optional<Trouble> too_many_errors(std::span<const PastTask> tasks);
[[nodiscard]] std::optional<Trouble> too_many_invalid(std::span<const PastTask> tasks);
[[nodiscard]] std::optional<Trouble> too_many_failed_jobs(std::span<const PastTask> tasks);
[[nodiscard]] std::optional<Trouble> too_many_disputes(std::span<const PastTask> tasks);

// After this, a host is long past its time to call. `interval` is next_rpc_delay.
[[nodiscard]] Seconds longest_silence(HostId host, Seconds interval, const Settings& settings,
                                      const DedicatedHosts* dedicated_hosts);

enum class Motion : std::uint8_t { moving, behind, stalled };

[[nodiscard]] Motion motion_of(const Wait& wait, bool own_life_cycle, TimePoint now);

}  // namespace allot::policy
