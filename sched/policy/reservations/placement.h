#pragma once

#include <span>

#include "model/reservations/node.h"

namespace allot::policy {

// Sets the nodes' holds, so that each occurrence has as many of its tasks as can be had.
//
// No two holds ever share a CPU or a byte, and none is newly put where it would leave a task short,
// be that task suspended or not. A hold stays where it is, with two exceptions for a reservation
// that floats: it leaves a host that is silent, and one where a task that it does not admit has
// come to overlap it, if there is room elsewhere and no task of its own is suspended there.
// What an occurrence still lacks, it awaits where only tasks are in its way, and no more such tasks
// start there.
void place(const DedicatedHosts& dedicated_hosts, std::span<const Occurrence> occurrences,
           std::span<Node> nodes, TimePoint now);

// Null if the node has no part of the occurrence.
[[nodiscard]] const Hold* hold_of(const Node& node, const Occurrence& occurrence);

}  // namespace allot::policy
