#pragma once

#include <span>
#include <string>
#include <string_view>

namespace allot {

[[nodiscard]] std::string to_hex(std::span<const unsigned char> bytes);

// BOINC's protocol fixes MD5 for file checksums, weak keys and cross-project ids.
[[nodiscard]] std::string md5_hex(std::string_view data);

// HMAC-SHA256.
[[nodiscard]] std::string hmac_hex(std::string_view key, std::string_view data);

// Empty if `text` is not Base64.
[[nodiscard]] std::string from_base64(std::string_view text);

// 32 hex digits from a cryptographic generator, the shape of BOINC's keys and ids.
[[nodiscard]] std::string random_token();

// Takes the same time wherever two secrets of one length differ.
[[nodiscard]] bool same_secret(std::string_view a, std::string_view b);

}  // namespace allot
