#pragma once

#include <stdexcept>
#include <string_view>

#include "model/request.h"

namespace allot::wire {

inline constexpr std::size_t max_request_bytes = std::size_t{64} << 20U;

// Its message quotes nothing from the request, so it can be logged and shown.
class BadRequest : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws BadRequest unless `body` is one whole <scheduler_request>.
[[nodiscard]] Request read_request(std::string_view body);

}  // namespace allot::wire
