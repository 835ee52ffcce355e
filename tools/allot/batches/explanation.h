// Why a batch does not move, in words.
#pragma once

#include <string>
#include <vector>

#include "batches/service.h"

namespace allot::batches {

// Of the groups of an explanation.
[[nodiscard]] std::string text_of(const Json& groups);

// Those that the server has listed, after the outage that only its own machine can tell.
[[nodiscard]] std::vector<std::string> hindrances_in(const Json& reply, const Service& service);

}  // namespace allot::batches
