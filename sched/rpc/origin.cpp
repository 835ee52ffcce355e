#include "rpc/origin.h"

#include <algorithm>

#include "base/address.h"
#include "base/text.h"

namespace allot::rpc {

// Each proxy appends its own peer. Whatever stands before the last stranger is that stranger's
// word.
std::string origin_of(const http::Exchange& exchange, const config::Project* project) {
  std::string_view origin = exchange["REMOTE_ADDR"];
  if (project == nullptr || project->options.trusted_proxies.empty()) return std::string(origin);
  const auto is_trusted = [&](std::string_view text) {
    const auto address = AddressRange::read(text);
    return std::ranges::any_of(project->options.trusted_proxies, [&](const std::string& proxy) {
      const auto range = AddressRange::read(proxy);
      return address && range && range->contains(*address);
    });
  };
  auto hops = split(exchange["HTTP_X_FORWARDED_FOR"], ", \t");
  for (; !hops.empty() && is_trusted(origin); hops.pop_back()) {
    if (contains(hops.back(), "/") || !AddressRange::read(hops.back())) break;
    origin = hops.back();
  }
  return std::string(origin);
}

}  // namespace allot::rpc
