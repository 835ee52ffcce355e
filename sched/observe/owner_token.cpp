#include "observe/owner_token.h"

#include <fmt/format.h>

#include "base/digest.h"

namespace allot::observe {

std::string owner_token(std::string_view account_key, HostId host) {
  return fmt::format("{}_{:.32}", number(host),
                     hmac_hex(account_key, fmt::format("log of host {}", number(host))));
}

}  // namespace allot::observe
