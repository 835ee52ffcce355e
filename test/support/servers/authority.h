// Certificates for tests.
#pragma once

#include <optional>
#include <string>

#include "base/subprocess.h"
#include "stack/network.h"

namespace allot::test {

// Writes STEM.crt and STEM.key. The days count from now, and may be negative.
void write_self_signed(const fs::path& stem, const std::string& host, int first_day = -1,
                       int last_day = 30);

// Debian's pebble, an ACME authority on loopback. To it, every name is that of loopback.
class Authority {
 public:
  Authority();

  [[nodiscard]] std::string directory_url() const;

  // The certificate of its own address, and the root of those that it issues.
  [[nodiscard]] fs::path own_certificate() const { return folder_.path() / "own.crt"; }
  [[nodiscard]] std::string root() const;

  const int challenge_port = stack::free_port();  // Where it looks in place of port 80.

 private:
  ScratchFolder folder_;
  int port_ = stack::free_port();
  int management_port_ = stack::free_port();
  std::optional<Process> names_;
  std::optional<Process> pebble_;
};

}  // namespace allot::test
