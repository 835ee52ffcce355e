// Which host row a request belongs to. The service does the look-ups that these rules call for.
#pragma once

#include "model/hosts/records.h"
#include "model/hosts/request.h"
#include "model/settings.h"

namespace allot::policy {

// A counter that went backwards means that the client's folder was copied to another computer.
[[nodiscard]] bool may_continue_as(const HostRecord& record, UserId user, const Request& request);

[[nodiscard]] bool is_same_computer(const HostRecord& record, const Host& host);

[[nodiscard]] bool may_match_by_description(const Request& request);

// The counter of a request whose reply was lost comes again. Counter 0 does not show that: the
// request that is given a host id and the next one both leave it.
[[nodiscard]] bool repeats_last_request(const HostRecord& record, const Request& request);

// For a host that was recognised although the request had no valid id. Its first reply may have
// been lost; otherwise, if it lists no tasks, it was detached and has thrown them away.
[[nodiscard]] bool repeats_first_request(const HostRecord& record, const Request& request,
                                         const Settings& settings, TimePoint now);
[[nodiscard]] bool has_dropped_its_tasks(const Request& request);

}  // namespace allot::policy
