#include "wire/limits.h"

#include <fmt/format.h>

namespace allot::wire {

void Limit::check(std::size_t found) const {
  if (found > most) throw BadRequest(fmt::format("it has over {} {}; {}", most, what, advice));
}

std::vector<xml::Element> Limit::of(const xml::Element& parent, const char* name) const {
  std::vector<xml::Element> found = parent.children(name);
  check(found.size());
  return found;
}

void check_size(std::size_t bytes) {
  if (bytes <= max_request_bytes) return;
  throw BadRequest(
      fmt::format("it is larger than {} MiB; {}", max_request_bytes >> 20U, limits::report_fewer));
}

}  // namespace allot::wire
